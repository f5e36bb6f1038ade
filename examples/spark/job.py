"""Route orders on Spark: `spark-submit job.py RULES INPUT.csv FOLDER`."""

import sys

from pyspark.sql import SparkSession

import rulelang
from rulelang import spark

rules_file, source, folder = sys.argv[1:]
session = SparkSession.builder.appName("orders").getOrCreate()

# Every column as text, so that 007 stays 007. The rules' `input` block reads the types.
orders = session.read.csv(source, header=True, escape='"')
result = spark.run(rulelang.load(rules_file), orders)

for port, frame in {**result.ports, "errors": result.errors}.items():
    frame.write.parquet(f"{folder}/{port}", mode="overwrite")
result.unpersist()
print({name: result.summary[name] for name in ("read", "delivered", "discarded", "errors")})

"""Files that can be read in two ways stop, the lines that the stop names work, and ordinary files pass."""

import io
import pickle
import random

import pytest
from msgspec.structs import replace

from rulelang.checker import check
from rulelang.formats import format_named
from rulelang.formats.errors import Misread
from rulelang.formats.options import ReadOptions
from rulelang.formats.streams import Stream
from rulelang.source import Source
from tests.formats.reading import Trickle
from tests.helpers import PASS, workbook

NUMBERS = ReadOptions(may_be_numbers=("amount",))


def read(data, options=NUMBERS, wanted=(), size=None):
    """The records. With a size, the text comes as from a pipe, in blocks of that size."""
    format = "csv" if isinstance(data, str) else "xlsx"
    data = data.encode() if isinstance(data, str) else data
    stream = Trickle(data, [size] * len(data)) if size else Stream("in", io.BytesIO(data), len(data))
    reader = format_named(format).open(stream, options, wanted)
    return [record for batch in reader.batches(reader.columns) for record in batch.records()]


def following(remedy, options=NUMBERS):
    program = check(Source("r.rules", str(remedy).split("write `")[1][:-1])).sound()
    options = replace(options, decimal=program.settings.decimal)
    return program.file.over(options) if program.file else options


def stop_for(data, *more, **others):
    with pytest.raises(Misread) as raised:
        read(data, *more, **others)
    return raised.value


def lines(text):
    return text.replace(" / ", "\n") + "\n"


def as_workbook(text):
    def value(cell):
        return float(cell) if cell.lstrip("-").replace(".", "", 1).isdigit() else cell or None

    return workbook(S=[list(map(value, line.split(","))) for line in text.split(" / ")])


# Each with the code of its stop, and how many records the first remedy leaves.
IN_ANY_GRID = [
    ("item,amount / tea,4.25 / bus,6.50 / Total,10.75", "total-row", 2),
    ("item,amount / tea,1 / bus,2 / Total,3", "total-row", 2),
    ("item,amount / tea,4.25 / TOTAL:,4.25", "total-row", 1),
    ("item,amount / tea,33.33 / bus,33.33 / book,33.33 / Total,100.00", "total-row", 3),
    ("item,amount / tea,-4 / pay,30 / bus,-6 / Summe,20", "total-row", 3),
    ("item,amount / tea,5 / bus,7 / ,12", "total-row", 2),
    ("item,amount / Total Energies,5 / bus,7 / Total sales,12", "total-row", 2),
    ("area,amount / North,120 / South,85 / East,47 / World,252", "total-row", 3),
    ("area,amount / North,12 / South,7 / All,19", "total-row", 2),
    ("area,amount / Total,205 / North,120 / South,85", "total-row", 2),
    ("area,amount / Norway,5252 / North,1120 / South,3085 / East,1047", "total-row", 3),
    ("dept,amount / A,5 / A,7 / A total,12 / B,1 / B,2 / B total,3 / Grand total,15", "total-row", 4),
    ("dept,amount / A,5 / Total A,5 / B,1 / B,2 / Total B,3 / Total Energies,9", "total-row", 4),
    ("dept,amount / A,5 / A,7 / ,12 / B,1 / B,3 / ,4 / C,9", "total-row", 5),
    ("dept,item,amount / A,x,5 / A,y,7 / A,,12 / B,x,1 / B,y,3 / B,,4 / ,,16", "total-row", 4),
    (
        "year,sex,amount / 2020,m,5 / 2020,f,6 / 2020,Total,11 / 2021,m,7 / 2021,f,1 / 2021,Total,8",
        "total-row",
        4,
    ),
    ("day,payee,amount / 2026-03-01,Total,5 / 2026-03-02,Baker,7 / ,Total,12", "total-row", 2),
    ("day,payee,amount / 2026-03-01,Grocer,5 / 2026-03-02,Baker,7 / Total,,99", "total-row", 2),
    ("item,amount / tea,5 / bus,7 / Total,12 / Printed on Friday,", "total-row", 3),
    ("item,amount / in,10.50 / out,-10.50 / Total,0", "total-row", 2),
    ("item,amount / tea,5 / bus,7 / Grand Total,99", "total-row", 2),
    *(
        (f"item,amount / tea,12 / bus,7 / book,30 / {label},49", "total-row", 3)
        for label in ("Toplam", "Összesen", "ΣΥΝΟΛΟ", "Разом", "합계", "総計", "I alt", "المجموع", "รวม")
    ),
    (
        "area,item,amount / A,x,10 / A,y,25 / A,Ara Toplam,35 / B,z,5 / B,w,6 / B,Ara Toplam,11",
        "total-row",
        4,
    ),
    ("day,item,amount / 2026-03-01,a,12 / 2026-03-02,b,7 / 2026-03-03,c,30 / ,Saldo,49", "total-row", 3),
    (
        "item,amount / Shop,50 / Web,60 / Total Revenue,110 / Rent,20 / Pay,30 / Total Costs,50",
        "total-row",
        4,
    ),
    (
        "item,amount / a,5 / b,7 / Toplam,12 / c,1 / d,9 / e,4 / f,2 / Toplam,16 / g,3 / h,1 / i,8",
        "total-row",
        9,
    ),
    ("item,share / a,25% / b,35% / c,40% / Total,100%", "total-row", 3),
    ("who,hours / a,1:30 / b,2:15 / c,0:45 / Total,4:30", "total-row", 3),
    ("item,weight / a,12.5 kg / b,7 kg / Total,19.5 kg", "total-row", 2),
    ("item,price / a,R$ 12.50 / b,R$ 7 / Total,R$ 19.50", "total-row", 2),
    ("item,price / a,₹12.50 / b,₹7 / Total,₹19.50", "total-row", 2),
    ("item,amount / a,19.99 / b,19.99 / ,39.98", "total-row", 2),
    ("item,amount / a,5 / b,7 / Total,12 / Average,6 / Max,7", "total-row", 2),
    ("id,name / 1,a / 2,b / Total: 2 rows,", "total-row", 2),
    ("home,https://example.com/a / shop,https://example.com/b", "no-header", 2),
    ("Ann,true / Bob,false", "no-header", 2),
    ("10:00,start / 10:05,stop", "no-header", 2),
    ("Customers,2026-03-01 / name,town / Ann,Oslo / Bob,Rome", "title-row", 2),
    ("id,kind / 1,a / id,kind / 2,b", "repeated-header", 2),
    ("name,kind / x,a / NAME,KIND / y,b / name,kind / z,c", "repeated-header", 3),
    ("item,amount / a,5 / b,7 / Total,12 / item,amount / c,1 / d,8 / Total,9", "total-row", 4),
    ("id / 1 / 2 / id / 3", "repeated-header", 3),
    ("id,kind / 1,a / kind,id / b,2", "second-header", 1),
    ("2026-03-05,Grocer,12.50", "no-header", 1),
    ("Ann,12 / Bob,3", "no-header", 2),
    ("ann@example.com,Ann / bob@example.com,Bob", "no-header", 2),
    ("# exported on Friday, by Ann / name,town / Ann,Oslo / Bob,Rome", "title-row", 2),
    ("Sales,March / name,amount / Ann,5 / Bob,7", "title-row", 2),
    ("Sales in March / amount / 5 / 7", "title-row", 2),
]
IN_TEXT = [
    ('"item","amount" / "tea","1,004.25" / "bus","6.50" / "Total","1,010.75"', "total-row", 2),
    ("item;amount / tea;1.004,25 / bus;6,50 / Gesamt;1.010,75", "total-row", 2),
    ('item,note,amount / tea,"a / b",4.25 / 5" disk,c,6.50 / Total,,10.75', "total-row", 2),
    ("id,kind / 1,a / \ufeffid,kind / 2,b", "repeated-header", 2),
    ('id,"the / kind" / 1,a / id,"the / kind" / 2,b', "repeated-header", 2),
    ("day,amount / 2026-03-01,5 / 2026-03-02,6 / day,amount,fee / 2026-03-03,5,1", "second-header", 1),
    ("Bank of X / 2026-03-01,x,5 / 2026-03-02,y,6", "no-header", 2),
    ("what;amount / rent;-1.000 / fee;-12", "decimal", 2),
    ("what;amount / rent;1.000 € / fee;12 €", "decimal", 2),
    ('what,amount,rate / rent,1.000,1 / fee,12,"0,5"', "decimal", 2),
    ("what\tamount / rent\t1.000 / fee\t12,50", "decimal", 2),
    ('id\ttitle\tn / 1\t"Open\t6 / 2\tmid\t7 / 3\tdisk 5"\t8', "quotes", 3),
    ('id,title,n / 1,",6 / 2,",7', "quotes", 2),
    ('a,b / "say \\"hi\\"",1', "quotes", 1),
    ('a,b / x,0 / "5\\" disk",1', "quotes", 2),
    ("amount, EUR / 1,50 / 2,75", "delimiter", 2),
    ("a,b;c / x,y;z", "delimiter", 1),
]
ORDINARY = [
    "id,name / 1,a / 2,b / 3,",
    "id,name / 10,a / 20,b / 30,",
    "id,name / 1,a / 2,b / 3,Total",
    "name,id / a,1 / b,2 / Total,3",
    "name,n / a,1 / b,2 / ,3",
    "name,n / a,5 / b,10 / c,15 / d,30",
    "name,n,note / a,2,x / b,3,y / c,5,",
    "payee,amount / Grocer,12.50 / Baker,3 / Total,40",
    "payee,amount,note / Grocer,12.50,weekly / Baker,3,bread / Total,40,",
    "payee,amount / Total,40 / Grocer,5 / Baker,7 / Total,12 / Grocer,9",
    "payee,amount / a,5 / b,7 / Total Energies,12",
    "id,payee,amount / 1,a,10 / 2,b,20 / 3,Total,30",
    "day,payee,amount / 2026-03-01,a,10 / 2026-03-02,b,20 / 2026-03-03,Total,30",
    "day,payee,amount / 2026-03-01,Shell,45.50 / 2026-03-02,Total,45.50",
    "day,account,amount / 2026-03-01,rent,100.50 / 2026-03-01,tax,20.10 / 2026-03-01,bank,120.60",
    "day,amount,balance / 2026-03-01,10.50,10.50 / 2026-03-02,20.25,30.75 / 2026-03-03,10.50,41.25",
    "invoice,amount / INV-1001,120.50 / INV-1002,79.25 / INV-1003,15 / INV-1004,214.75",
    "name,age / Ann,30 / Bob,25 / All Saints,55",
    "n / 150 / 225 / 375",
    "name,amount / Ann,19.99 / Bob,19.99 / Cy,19.99 / Di,59.97",
    "name,amount,note / Ann,19.99,x / Bob,19.99,y / Cy,39.98,",
    "time,note / 0:30,late / 0:45, / 0:15,ok / 1:30, / 0:45,late",
    "train,leaves / a,1:10 / b,2:15 / c,3:25",
    "name,09:00,10:00 / Ann,x,y / Bob,y,x",
    "film,year / Alien,1979 / Heat,1995 / Total Recall 2,",
    "word / tea / word / bus",
    "name,type / name,text / age,number",
    "name,amount / Ann,n/a / Bob,5 / Cy,6",
    "name,score / Ann,absent / Bob,5 / Cy,6",
    "#,name / 1,a / 2,b",
    "# id,amount / 1,5 / 2,7",
    "name,2025,2026 / a,5,7",
    "size,10,20,30 / a,5,7,1",
    "0,1,2 / 5,7,1",
    "country,2026-01-01,2026-01-02 / NO,5,7",
    "name,amount",
]
ORDINARY_TEXT = [
    'id,address / 1,"Main St 5 / Springfield, IL"',
    'name,address / Ann,"Main St / Springfield, IL"',
    'id,note,n / 1,"a, b / c, d",5',
    'id,note / 1,"id,note / more" / 2,"x / id,note / y"',
    'path,n / "C:\\dir\\",1',
    'id,json / 1,"{""a"":""say \\""hi\\"", then""}"',
    "what;amount / rent;1.000 / fee;12.5",
    "what,amount / rent,1.000 / fee,12",
    "what;amount;section / rent;5;1.100",
    "at;amount / 2026-03-05T10:00:00.123Z;5",
    "name,tags / a,x;y / b,z;w",
    "name, amount / a, 5 / b, 7",
]


@pytest.mark.parametrize(
    ("data", "code", "left"),
    [
        *((lines(text), *rest) for text, *rest in IN_ANY_GRID + IN_TEXT),
        *((lines(text).replace("\n", "\r\n"), *rest) for text, *rest in IN_ANY_GRID),
        *(pytest.param(as_workbook(text), *rest, id=f"xlsx {text}") for text, *rest in IN_ANY_GRID),
    ],
)
def test_a_file_with_two_readings_stops_and_each_line_that_it_names_works(data, code, left):
    stop = stop_for(data)
    assert stop.code == code
    assert len(read(data, following(stop.remedies[0]))) == left
    for remedy in stop.remedies[1:]:
        read(data, following(remedy))


@pytest.mark.parametrize("size", [1, 7])
@pytest.mark.parametrize("text", [text for text, _, _ in IN_ANY_GRID + IN_TEXT])
def test_a_pipe_stops_as_its_file_does(text, size):
    assert stop_for(lines(text), size=size).remedies == stop_for(lines(text)).remedies


@pytest.mark.parametrize("text", ORDINARY + ORDINARY_TEXT)
def test_an_ordinary_file_passes(text):
    found = read(lines(text))
    assert found == read(lines(text), size=3)
    assert all(isinstance(record, dict) for record in found)
    if text in ORDINARY:
        assert len(found) == len(read(as_workbook(text))) == text.count(" / ")


@pytest.mark.parametrize("seed", range(40))
def test_sums_by_chance_in_small_numbers_stop_nothing(seed):
    dice = random.Random(seed)
    payees = ["Total", "Baker", "Dim Sum", ""]
    rows = [f"2026-03-{dice.randint(10, 28)},{dice.choice(payees)},{dice.randint(-3, 9)}" for _ in range(300)]
    assert len(read(lines(" / ".join(["day,payee,amount", *rows])))) == 300


def test_a_stated_skip_does_not_hide_a_total():
    data = lines("item,amount / # a note / tea,5 / bus,7 / Total,12")
    options = check(Source("r.rules", "file { skip: /^#/ }")).sound().file
    leave, keep = stop_for(data, options).remedies
    assert (leave.line, keep.line) == ("skip: /^#/, /^Total,/", "skip: /^#/, none")
    assert [len(read(data, following(each))) for each in (leave, keep)] == [2, 3]


def test_a_preamble_with_a_small_table_is_none_of_the_records():
    data = lines("Account,Balance / 1234,45.00 /  / Date,Text,Amount / 2026-03-01,x,5 / 2026-03-02,y,6")
    assert len(read(data, wanted=["Amount"])) == 2


def test_records_above_the_header_are_no_preamble():
    assert stop_for(lines("1,a / 2,b / id,name / 3,c"), wanted=["id", "name"]).code == "second-header"


def test_a_comment_that_holds_the_names_is_not_the_header():
    assert read(lines("# columns: id, amount / id,amount / 1,5"), wanted=["amount"]) == [
        {"id": "1", "amount": "5"}
    ]


@pytest.mark.parametrize("size", [None, 100])
def test_a_late_value_under_a_blank_heading_has_its_column(size):
    data = "a,b,,\n" + "1,x,,\n" * 300 + "2,x,late,\n"
    assert read(data, size=size)[-1] == {"a": "2", "b": "x", "c3": "late"}


def test_a_late_cell_past_the_headings_of_a_sheet_has_its_column():
    assert read(workbook(S=[["a"], *[["x"]] * 300, ["y", "late"]]))[-1] == {"a": "y", "c2": "late"}


@pytest.mark.parametrize("odd", ["Subtotal,{sum}", ",{sum}", "name,amount"])
@pytest.mark.parametrize("after", [0, 20_000])
def test_evidence_is_found_far_into_a_file(odd, after):
    amounts = [n % 97 + 1 for n in range(20_000)]
    rows = [f"payee {n},{amount}" for n, amount in enumerate(amounts)]
    data = lines(" / ".join(["name,amount", *rows, odd.format(sum=sum(amounts)), *rows[:after]]))
    assert stop_for(data, size=30_000).row == 20_002


def test_a_stop_can_be_pickled():
    stop = stop_for(lines(IN_ANY_GRID[0][0]))
    assert str(pickle.loads(pickle.dumps(stop))) == str(stop)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
@pytest.mark.parametrize(("name", "text"), [("in.csv", "n\nMüller\n"), ("in.jsonl", '{"n":"Müller"}\n')])
def test_a_byte_order_mark_decides_the_encoding(run, encoding, name, text):
    assert run('file { encoding: "cp1252" }', name, f"\ufeff{text}".encode(encoding)).out == text


def test_utf_16_with_no_mark_stops(run):
    assert 'encoding: "utf-16-le"' in run(PASS, "in.csv", "a,b\n1,x\n".encode("utf-16-le")).err

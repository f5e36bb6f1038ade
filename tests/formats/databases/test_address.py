import pickle

import pytest

from rulelang.formats.databases.address import address_of, scrubbed, without_passwords
from rulelang.formats.errors import FileError


@pytest.mark.parametrize(
    ("name", "database", "part"),
    [
        ("shop.db#orders", "shop.db", "orders"),
        ("c#/Shop.SQLite3#a#b", "c#/Shop.SQLite3", "a#b"),
        ("shop.sqlite", "shop.sqlite", None),
        ("postgres:///shop#a.b%23c", "postgres:///shop", "a.b#c"),
        ("postgresql://host/shop?user=me@corp#t", "postgresql://host/shop?user=me@corp", "t"),
    ],
)
def test_a_name_is_a_database_and_a_part(name, database, part):
    address = address_of(name)
    assert (address.database, address.part) == (database, part)


def test_files_and_folders_that_only_look_like_databases(folder):
    (folder / "a.db").mkdir()
    (folder / "b.db#1.csv").touch()
    assert [address_of(name) for name in ("a.db", "b.db#1.csv", "c.csv", "c.db.csv")] == [None] * 4


@pytest.mark.parametrize(
    ("url", "password"),
    [
        ("postgresql://app:s3cret@host/shop#t", "s3cret"),
        ("postgresql://app:s3%2Fc:r@t@host/shop#t", "s3/c:r@t"),
        ("postgresql://app@host/shop?password=s3%26#t", "s3&"),
    ],
)
def test_a_password_is_apart_from_the_name_and_is_not_pickled(url, password):
    assert str(address_of(url)) == "postgresql://app@host/shop#t"
    assert address_of(url).database.secrets == {"password": password}
    assert b"s3" not in pickle.dumps(without_passwords(url))
    assert "s3" not in scrubbed(f"cannot read {url}: no")


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://app:s3/cret@host/shop#t",
        "postgresql://app:s3#cret@host/shop",
        "postgresql+psycopg://app:s3cret@host/shop",
        "jdbc:postgresql://host/shop?password=s3cret",
        "mysql://app:s3cret@host/shop",
    ],
)
def test_a_url_that_cannot_be_used_is_not_repeated(url):
    with pytest.raises(FileError) as refusal:
        address_of(url)
    assert "s3" not in str(refusal.value) and "cret" not in str(refusal.value)

import pytest

from tests.repl.conftest import ORDERS

pytest.importorskip("termios", reason="a pseudo-terminal needs Unix")

from tests.repl.terminal import CTRL_C, CTRL_D, ENTER, TAB, UP, Terminal


@pytest.fixture
def start(folder):
    (folder / "orders.csv").write_text(ORDERS)
    started = []

    def run(*arguments, **variables):
        started.append(Terminal(arguments, folder, folder / "home", **variables))
        return started[-1]

    yield run
    for terminal in started:
        terminal.process.close(force=True)


def test_highlighting_and_completion(start):
    terminal = start("repl", "--data", "orders.csv")
    terminal.type("cou")
    terminal.wait_for("country  text")
    terminal.type(TAB)
    terminal.wait(lambda: terminal.line == "> country")
    terminal.type(" does n" + TAB)
    terminal.wait_for("not contain")
    terminal.type(CTRL_C)
    terminal.wait_for_prompt()

    terminal.type("paid" + TAB)
    terminal.wait(lambda: terminal.line == "> `Paid Date`")
    terminal.type(' is null or upper(id) == "x1"')
    terminal.wait_for('"x1"')
    colours = [terminal.colour_of(word) for word in ("is null", "upper", '"x1"', "id)")]
    assert colours == ["magenta", "blue", "green", "default"]
    terminal.enter("", "holds for 1 of 4 records")

    terminal.type(":da" + TAB)
    terminal.wait(lambda: terminal.line == "> :data")
    terminal.type(" ord" + TAB)
    terminal.wait(lambda: terminal.line == "> :data orders.csv")


def test_a_block_goes_on_until_it_closes_and_is_indented(start):
    terminal = start("repl", "--data", "orders.csv")
    terminal.type(
        "route {" + ENTER + 'when country == "DE" {' + ENTER + "to de" + ENTER + "}" + ENTER + ENTER
    )
    terminal.enter("}", "2 to de, 2 go on")
    assert '> route {\n.   when country == "DE" {\n.     to de\n.   }\n.\n. }\n' in terminal.text
    terminal.enter(":list", "  1  route {")
    assert terminal.colour_of("route {") == "magenta"
    terminal.type("\x1b[200~:record 2\rlower(country)\x1b[201~")  # a paste
    terminal.enter("", '"us" : text')
    assert "record 2 of orders.csv" in terminal.text


def test_no_mistake_or_interrupt_ends_it(start, folder):
    (folder / "many.csv").write_text("a\n" + ("a" * 40 + "!\n") * 100)
    terminal = start("repl", "--data", "many.csv")
    terminal.enter("1 +* 2", "error[syntax]")
    terminal.type("route {" + ENTER + CTRL_C)
    terminal.wait_for_prompt()
    terminal.type("a matches /^(a|aa)+$/" + ENTER)
    terminal.wait_for("error: ")  # the first record has had its second, and the others are being tried
    terminal.type(CTRL_C)
    terminal.wait_for("interrupted")
    terminal.wait_for_prompt()
    terminal.enter("6 * 7", "42 : number")
    terminal.type(":quit" + ENTER)
    assert terminal.status() == 0


def test_the_bare_command_starts_it_and_history_outlives_it(start, folder):
    first = start()
    first.enter("111 * 3", "333 : number")
    first.type(CTRL_D)
    assert first.status() == 0
    (history,) = (folder / "home").rglob("history")
    assert history.stat().st_mode & 0o077 == 0

    second = start(NO_COLOR="1")
    second.type(UP)
    second.wait(lambda: second.line == "> 111 * 3")
    second.enter("", "333 : number")
    assert {cell.fg for row in second.screen.buffer.values() for cell in row.values()} == {"default"}


def test_it_works_where_no_history_can_be_kept(start, folder):
    (folder / "home").write_text("a file, so no folder can be made in it")
    terminal = start()
    terminal.enter("6 * 7", "42 : number")
    terminal.type(UP)
    terminal.wait(lambda: terminal.line == "> 6 * 7")

"""One list of cases, for Pygments, VS Code's tokenizer, Vim and Neovim."""

import json
import re
import tomllib
from itertools import islice
from pkgutil import resolve_name

import pytest
from pygments.token import Token

from editors.generate import STYLES, generated_files
from rulelang.ide import vocabulary
from rulelang.ide.pygments_lexer import TOKENS, RulelangLexer
from tests.editors import EDITORS

# «role text» marks what must have that role.
CASES = [
    # A regex against a division
    "set x = a «sign /» b «sign /» «name c»",
    "set x = f(a) «sign /» 2 «sign /» items[0] «sign /» «number 1e6»",
    "set x = to «sign /» «name case» «sign /» 2",
    "set x = a\n  «sign /» b «sign /» 2",
    r"""require a matches «regex /[/#"]\/ to/i» «operator and» b""",
    "split a by «regex /,/» «keyword into» «name by», «name into»",
    "split a matching  «comment # a / b»\n\n  «regex /(?<day>x)/»",
    "set x = replace(a, «regex /a/», b) «sign /» 2",
    # Backticks, text and comments
    'set «name `Order # "ID"`» = «name `if`» «sign /» «name `it``s`»',
    r"""set x = «text "a # \" 'b"» «comment # it's "c"»""",
    "set x = «text 'O''Brien'» «sign ??» «name a»",
    # Operators of several words
    *(f"require a «operator {test}» «keyword set» b = 1" for test in vocabulary.TESTS),
    *(
        f"require a «operator {operator}» «name end» «keyword else» 'no'"
        for operator in vocabulary.WORD_OPERATORS
        if operator not in vocabulary.TESTS
    ),
    "require a «operator does   not  contain» b «operator ignoring case» «keyword to» «name x»",
    "require a «operator IS NOT NULL» «operator AND» b «operator NOT IN» («constant TRUE»)",
    "require «keyword all of» { «name to», «keyword any of» {\n«name case» } }",
    "require «keyword any» «name day» «operator in» «name days» «keyword where» «name any» > «name every»",
    # Soft keywords as names
    *(
        f"«keyword set» «name {word}» = «name {word}» + a.«name {word}»"
        for word in sorted({*vocabulary.KEYWORDS, *vocabulary.UNITS} - {*vocabulary.RESERVED})
    ),
    "set «name settled» = «name today» + «name नामto» + «name inय» + «name crème»",
    "route {\n«keyword when» «name to» > 1 «keyword to» «name route»\n}",
    "route { «keyword else» «keyword to» «name x» }",
    "route { when a { «keyword set» x = 1 «keyword discard» } else «keyword reject» 'no' }",
    "case x { when a then «name to» else «name to» with «name error» = 1 }",
    "«keyword case all» «name order» «keyword on» «name date» {}",
    "«keyword case» «name all» «keyword on» a {}",
    "«keyword rename» «name to» «keyword to» «name from»",
    "«keyword on error stop»\n«keyword date order» «text 'dmy'»",
    "spawn «name value» «keyword from» «keyword fields matching» «regex /a/»",
    "set x = «function year»(«constant now» - «number 3» «unit days») + «name year» + «name nothing»(1)",
    # Types, options and keys
    "input {\n«key set:» «type number»\n«key a.b:» «type list of text exact»\n}",
    "input { «key to:» «type any», «key `c d`:» «type date» '%Y' }",
    "param «key date:» «type date» = '2026-01-01'",
    "split a by b into c { «key too few:» «constant continue» «key too many:» «keyword list» «name days» }",
    "spawn a from b using 't' { «key parent:» «constant keep» «key value:» «name case» }",
    "set x = { «key to:» «function date»(a), «key b:» «name order» }",
    "set x = a ? «name to» : «name date»",
    # Half-typed text ends with its line
    'set x = «text "open»\n«keyword set» y = «name `open»\n«keyword to» p',
    "set z = a matches «regex /[op»\n«keyword to» p",
]
MARK = r"«(\w+) ([^»]*)»"
TEXTS = [re.sub(MARK, r"\2", case) for case in CASES]


def by_pygments(request):
    roles = {token: role for role, token in TOKENS.items()}
    return [[(roles.get(token), part) for token, part in RulelangLexer().get_tokens(text)] for text in TEXTS]


def by_vscode(request):
    roles = {f"{scope}.rulelang": role for role, (scope, _) in STYLES.items()}
    found = json.loads(request.getfixturevalue("node")("textmate.js", json.dumps(TEXTS)))
    return [[(roles.get(scope), part) for scope, part in tokens] for tokens in found]


def by_vim(request, name="vim"):
    texts = json.dumps(TEXTS).replace("'", "''")
    script = rf"""
        let g:result = []
        for text in json_decode('{texts}')
          %delete
          call setline(1, split(text, "\n"))
          call add(g:result, [])
          for line in range(1, line('$'))
            let column = 1
            for letter in split(getline(line), '\zs')
              call add(g:result[-1], [synIDattr(synID(line, column, 0), 'name'), letter])
              let column += len(letter)
            endfor
          endfor
        endfor
    """
    found = request.getfixturevalue("editor")(name, "cases.rules", script)
    return [[(role_of(group), part) for group, part in each] for each in found]


def role_of(group):
    return re.sub("^rulelang|_.*", "", group).lower().replace("escape", "text")


def by_neovim(request):
    return by_vim(request, "nvim")


@pytest.mark.parametrize("highlight", [by_pygments, by_vscode, by_vim, by_neovim])
def test_each_token_has_its_role(highlight, request):
    wrong = []
    for case, tokens in zip(CASES, highlight(request), strict=True):
        roles = (role for role, part in tokens for letter in part if not letter.isspace())
        for wanted, marked, plain in re.findall(f"{MARK}|([^«]+)", case):
            found = set(islice(roles, len("".join((marked or plain).split()))))
            if wanted and found != {wanted}:
                wrong.append((case, marked, found))
    assert not wrong, wrong


def test_the_generated_grammars_are_fresh():
    stale = [path for path, text in generated_files().items() if path.read_text(encoding="utf-8") != text]
    assert not stale, "run `python editors/generate.py`"


def test_the_lexer_is_registered_with_pygments():
    project = tomllib.loads((EDITORS.parent / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    lexer = resolve_name(project["entry-points"]["pygments.lexers"]["rulelang"])
    assert "*.rules" in lexer.filenames and "rulelang" in lexer.aliases


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("date > now", Token.Name),
        ("case == 1", Token.Name),
        ("day", Token.Name),
        ("date(a)", Token.Name.Builtin),
        ("/a/", Token.String.Regex),
        ("case tier", Token.Keyword),
    ],
)
def test_pygments_takes_a_lone_expression_too(text, first):
    assert next(RulelangLexer().get_tokens(text))[0] is first


def test_pygments_gives_back_every_letter_of_half_typed_text():
    for text in [*TEXTS[:12], "$ \\ \x00 ¤ @"]:
        for end in range(len(text) + 1):
            tokens = RulelangLexer().get_tokens_unprocessed(text[:end])
            assert "".join(part for _, _, part in tokens) == text[:end]

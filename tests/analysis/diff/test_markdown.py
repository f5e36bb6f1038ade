from markdown_it import MarkdownIt

HOSTILE = "``` <img src=x> [a](http://example.com) @someone | **b** www.example.com"


def test_data_stays_text(rulelang):
    name = "`<b>_a_ [x](y) @all.csv"
    files = {"old.rules": 'set y = "a"', "new.rules": 'case y using "_t_.csv" { value: V }  on error stop'}
    files |= {name: f'x\n"\n```\n{HOSTILE}"\n', "_t_.csv": f"V\n{HOSTILE}\n"}
    done = rulelang("diff", "old.rules", "new.rules", name, "--format", "markdown", files=files)
    tokens = MarkdownIt("commonmark").enable("table").parse(done.out)
    inline = [child for token in tokens for child in token.children or ()]
    assert {token.type.removesuffix("_open").removesuffix("_close") for token in (*tokens, *inline)} == {
        *("paragraph", "heading", "inline", "fence", "strong", "text", "code_inline")
    }
    assert not set("".join(each.content for each in inline if each.type == "text")) & set("<[@_`*")
    assert name in "".join(each.content for each in inline)
    assert "<img src=x>" in "".join(each.content for each in tokens if each.type == "fence")
    assert done.out.startswith("**1 of 1 record in ")

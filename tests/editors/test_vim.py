from pathlib import Path

import pytest

from tests.formatter.test_layout import LAID_OUT

both = pytest.mark.parametrize("name", ["vim", "nvim"])


@both
def test_the_file_type_leaves_the_rules_of_other_programs_alone(editor, folder, name):
    script = """
        let g:result = [&filetype, &commentstring, &shiftwidth, b:current_syntax]
        edit etc/udev/rules.d/10-disk.rules
        call add(g:result, &filetype)
    """
    Path("orders.rules").write_text("discard\n")
    assert editor(name, "orders.rules", script) == ["rulelang", "# %s", 2, "rulelang", "udevrules"]


@both
def test_indenting_agrees_with_the_formatter(editor, folder, name):
    lines = LAID_OUT.splitlines()
    Path("flat.rules").write_text("\n".join(line.lstrip() for line in lines))
    assert editor(name, "flat.rules", "normal! gg=G\nlet g:result = getline(1, '$')") == lines


@both
def test_lines_are_indented_as_they_are_typed(editor, folder, name):
    lines = ["route {", "  when a", "    to b", "  when c {", "    to d", "  }", "  else discard", "}"]
    keys = r"\<CR>".join(line.lstrip() for line in lines)
    assert editor(name, "new.rules", f"execute \"normal i{keys}\"\nlet g:result = getline(1, '$')") == lines


def test_neovim_starts_the_server(editor, folder):
    Path("orders.rules").write_text('input { amount: number }\nset é="😀"==amout\n', encoding="utf-8")
    Path("session.lua").write_text("""
        vim.lsp.enable("rulelang")
        vim.cmd.edit("orders.rules")
        assert(vim.wait(30000, function() return #vim.diagnostic.get(0) > 0 end))
        local fault = vim.diagnostic.get(0)[1]
        local marked = vim.api.nvim_buf_get_text(0, fault.lnum, fault.col, fault.end_lnum, fault.end_col, {})
        vim.lsp.buf.format({ timeout_ms = 30000 })
        vim.g.result = { fault.code, marked[1], vim.fn.getline(1, "$") }
    """)
    assert editor("nvim", "other.txt", "luafile session.lua") == [
        "unknown-field",
        "amout",
        ["input {", "  amount: number", "}", 'set é = "😀" == amout'],
    ]

-- Neovim 0.11 or later reads this when told to `vim.lsp.enable("rulelang")`.
return {
  cmd = { "rulelang", "lsp" },
  filetypes = { "rulelang" },
  root_markers = { ".git" },
}

-- In the folders of the other programs that have .rules files, Neovim's own check decides.
vim.filetype.add({
  pattern = {
    [".*/.*%.rules"] = function(path)
      if not vim.regex([[\v/%(udev|polkit-1|ufw|snort)/]]):match_str(path) then
        return "rulelang"
      end
    end,
  },
})

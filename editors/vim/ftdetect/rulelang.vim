" Vim takes a .rules file for Snort's, whose settings a later file type cannot undo. So this goes in
" place of Vim's own check, and asks that only in the folders of the other programs with such files.
if has("nvim")
  finish
endif

autocmd! filetypedetect BufNewFile,BufRead *.rules
autocmd filetypedetect BufNewFile,BufRead *.rules
  \   if expand("<amatch>:p") =~# '\v/%(udev|polkit-1|ufw|snort)/'
  \ |   call dist#ft#FTRules()
  \ | else
  \ |   setfiletype rulelang
  \ | endif

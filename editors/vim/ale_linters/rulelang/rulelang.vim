" The ALE plug-in reads this to start the server, which Vim cannot do by itself.
call ale#linter#Define('rulelang', {
  \ 'name': 'rulelang',
  \ 'lsp': 'stdio',
  \ 'executable': 'rulelang',
  \ 'command': '%e lsp',
  \ 'project_root': {buffer -> expand('#' . buffer . ':p:h')},
  \ })

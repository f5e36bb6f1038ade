" Indents as `rulelang fmt` does: one level inside a bracket, and one more where a line goes on.

if exists("b:did_indent")
  finish
endif
let b:did_indent = 1

setlocal indentexpr=RulelangIndent(v:lnum)
setlocal indentkeys=0{,0},0),0],!^F,o,O,0=then\ ,0=and\ ,0=or\ ,0=with\ ,0=to\ ,0=else\ ,0=when

let b:undo_indent = "setlocal indentexpr< indentkeys<"

let s:operator = '\v^\s*%(%(and|or|in|is|like|between|contains|matches|starts|ends|does|not in)\s|[*/%=<>?!+-]+\s)'
let s:clause = '\v^\s*%(then|where|yield|into|matching|using|from)\s'

function! s:Kind(line, column) abort
  return synIDattr(synID(a:line, a:column, 0), 'name')
endfunction

" Whether the cursor is in a comment, text, regex or name in backticks.
function! s:IsQuoted() abort
  return s:Kind(line('.'), col('.')) =~# 'Comment\|Text\|Escape\|Regex\|Name'
endfunction

" A line without its comment.
function! s:Code(line) abort
  let text = getline(a:line)
  let hash = stridx(text, '#')
  while hash >= 0 && s:Kind(a:line, hash + 1) !~# 'Comment'
    let hash = stridx(text, '#', hash + 1)
  endwhile
  return trim(hash < 0 ? text : strpart(text, 0, hash))
endfunction

function! s:Previous(line) abort
  let line = prevnonblank(a:line - 1)
  while getline(line) =~# '^\s*#'
    let line = prevnonblank(line - 1)
  endwhile
  return line
endfunction

" Whether a line goes on with the one before. `opening` is the code up to the bracket that holds it.
function! s:GoesOn(line, opening) abort
  let text = getline(a:line)
  let previous = s:Code(s:Previous(a:line))
  if text =~# '^\s*[{#]' || previous =~# '[[({]$'
    return 0
  elseif a:opening =~# '\v^\s*route%(\s+all)?\s*\{$'
    return text !~# '\v^\s*%(when>|else>|$)'
  elseif text =~# s:operator
    return a:opening !~# '\v%(^|\s)\($'
  elseif text =~# '^\s*with\s'
    return previous =~# '\v<%(then|else)>'
  elseif text =~# '^\s*else\>'
    return a:opening !~# '\v^\s*%(%(case|spawn)>.*)?\{$'
  endif
  return text =~# s:clause || previous =~# '\v\=$|^%(keep|drop|needs|when|split|into|spawn|with)\s.*,$'
endfunction

function! RulelangIndent(line) abort
  call cursor(a:line, 1)
  " No bracket is open above a line that starts in the first column.
  let top = search('^[^ \t#]', 'bnW')
  let [line, column] = searchpairpos('[[({]', '', '[])}]', 'bnW', 's:IsQuoted()', top)
  if getline(a:line) =~# '^\s*[])}]'
    return max([indent(line), 0])
  endif
  let inside = line ? indent(line) + shiftwidth() : 0
  return inside + shiftwidth() * s:GoesOn(a:line, strpart(getline(line), 0, column))
endfunction

# Completion for bash. It asks each program for its --help, so it knows every command and option.

_allot_commands() {
  "$1" --help 2>/dev/null | sed -n 's/^  \([a-z][a-z-]*\( [a-z][a-z-]*\)\?\)  .*/\1/p'
}

_allot_options() {
  "$@" --help 2>/dev/null | sed -n 's/^  \(-., \)\?\(--[a-z-]*\).*/\2/p'
}

_allot() {
  local program=${COMP_WORDS[0]} word=${COMP_WORDS[COMP_CWORD]} commands='' choices='' command=()
  [[ ${program##*/} != allot ]] || commands=$(_allot_commands "$program")
  if [[ $word == -* ]]; then
    if ((COMP_CWORD > 2)) && grep -qxF -- "${COMP_WORDS[1]} ${COMP_WORDS[2]}" <<<"$commands"; then
      command=("${COMP_WORDS[@]:1:2}")
    elif ((COMP_CWORD > 1)) && grep -qxF -- "${COMP_WORDS[1]}" <<<"$commands"; then
      command=("${COMP_WORDS[1]}")
    fi
    choices=$(_allot_options "$program" "${command[@]}")
  elif ((COMP_CWORD == 1)); then
    choices=$(cut -d ' ' -f 1 <<<"$commands" | sort -u)
  elif ((COMP_CWORD == 2)); then
    choices=$(awk -v first="${COMP_WORDS[1]}" '$1 == first { print $2 }' <<<"$commands")
  fi
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _allot allot allotd service-balance set-default-service

# Completes fabricsim in bash, or in zsh after bashcompinit. The choices come from the program.
_fabricsim() {
  local program=${COMP_WORDS[0]} word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]}
  local choices
  if ((COMP_CWORD == 1)); then
    choices="$("$program" --help | sed -n 's/^  \([a-z-]*\)  .*/\1/p') --help --version"
  elif [[ $before == --set || $before == --vary || $before == --baseline ]]; then
    choices=$("$program" keys --paths)
    compopt -o nospace 2>/dev/null
  elif [[ $word == -* ]]; then
    choices=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null |
      sed -n 's/^  \(-. \[ \)\{0,1\}\(--[a-z-]*\).*/\2/p')
  else
    # Offers the values that the help lists, as in "--engine windows|reference", or else files.
    choices=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null |
      awk -v option="$before" '$1 == option && gsub(/\|/, " ", $2) { print $2 }')
  fi
  # shellcheck disable=SC2207 # No choice has a space, and zsh has no mapfile.
  COMPREPLY=($(compgen -W "$choices" -- "$word"))
}
complete -o default -F _fabricsim fabricsim

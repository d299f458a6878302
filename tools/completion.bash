# Bash completion for redspy. Commands, flags and formats are read from its help.

_redspy_words() {
    mapfile -t COMPREPLY < <(compgen -W "$1" -- "${COMP_WORDS[COMP_CWORD]}")
}

_redspy_names() {
    mapfile -t COMPREPLY < <(compgen "$@" -- "${COMP_WORDS[COMP_CWORD]}")
}

_redspy() {
    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
    local redspy=${COMP_WORDS[0]} command=${COMP_WORDS[1]} help
    COMPREPLY=()
    if ((COMP_CWORD == 1)); then
        _redspy_words "$("$redspy" --help 2>/dev/null | sed -n 's/^  \([a-z]*\)  .*/\1/p')"
        return
    fi
    help=$("$redspy" "$command" --help 2>/dev/null)
    if [[ $previous == --format ]]; then
        _redspy_words "$(sed -n 's/([^)]*)//; s/,\| or / /g; s/.*--format FORMAT//p' <<<"$help")"
    elif [[ $previous == --probe ]]; then
        _redspy_words 'div fence div,fence stores loads calls stores,loads,calls'
    elif [[ $previous == --snapshot ]]; then
        _redspy_words 'last peak exit'
    elif [[ $current == -* ]]; then
        _redspy_words "$(sed -n 's/^  ... \(--[a-z-]*\).*/\1/p' <<<"$help")"
    elif [[ $command == run && $current != */* && ($previous == run || $previous == --) ]]; then
        _redspy_names -c
    else
        _redspy_names -f
    fi
}

complete -o filenames -F _redspy redspy

# Completion for handgate, which itself says what may come next.
# shellcheck shell=bash

_handgate() {
    local line=${COMP_LINE:0:COMP_POINT} words=() starts=() answer kind number word i

    # Bash also splits at = and :, so pieces with no space between them are joined again.
    for ((i = 0; i <= COMP_CWORD; i++)); do
        if [[ $i == 0 || $line == [[:space:]]* ]]; then
            words+=("") starts+=("$i")
        fi
        line=${line#"${line%%[![:space:]]*}"}
        word=${line:0:${#COMP_WORDS[i]}}
        words[-1]+=$word
        line=${line:${#word}}
    done

    mapfile -t answer < <("${1/#\~\//$HOME/}" --complete "${words[@]:1}" 2>/dev/null)
    read -r kind number <<<"${answer[0]-}"
    COMPREPLY=()
    case $kind in
    words) for word in "${answer[@]:1}"; do COMPREPLY+=("${word%%$'\t'*}"); done ;;
    files) compopt -o default ;;
    folders) compopt -o dirnames ;;
    command)
        if declare -F _command_offset >/dev/null; then
            _command_offset "${starts[number + 1]}"
        else
            compopt -o default
            ((${#words[@]} > number + 2)) || mapfile -t COMPREPLY < <(compgen -c -- "$2")
        fi
        ;;
    esac
}

complete -F _handgate handgate

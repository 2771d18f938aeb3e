# Completion for handgate, which itself says what may come next.

function __handgate_complete
    set -l words (commandline --current-process --tokenize --cut-at-cursor)
    set -l typed (commandline --current-token --cut-at-cursor)
    set -l program (string replace --regex '^~/' "$HOME/" -- $words[1])
    set -e words[1]
    type --query $program; or return
    set -l answer ($program --complete $words "$typed" 2>/dev/null)
    set -l kind (string split ' ' -- "$answer[1]")

    switch $kind[1]
        case words
            string join \n -- $answer[2..]
        case files folders
            set -l parts (string split --max $kind[2] = -- "$typed")
            set -l before (string join = -- $parts[..-2] '')
            # A command that has no completions gets paths.
            for path in (complete --do-complete "__handgate_path $parts[-1]")
                if test $kind[1] = files; or string match --quiet '*/' -- $path
                    printf '%s%s\n' "$before" $path
                end
            end
        case command
            set -e words[1..$kind[2]]
            complete --do-complete (string join ' ' -- (string escape -- $words) "$typed")
    end
end

complete --command handgate --no-files --arguments '(__handgate_complete)'

# Writes a stream for `git fast-import`: one commit of `files` different files of 4 KB, 100 to a folder.
BEGIN {
    print "commit refs/heads/main\ncommitter script <script@example.com> 1700000000 +0000\ndata <<END\nAdd the sources\nEND"
    for (file = 0; file < files; file++) {
        printf "M 100644 inline src/part%d/file%d.c\ndata <<END\n", int(file / 100), file % 100
        for (line = 0; line < 64; line++)
            printf "static int scale_%05d_%02d(int value) { return value * %06d; }\n", file, line, file * 64 + line
        print "END"
    }
}

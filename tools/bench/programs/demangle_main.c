/* Demangles each line of a file, and prints a hash of the results: demangle_main FILE ROUNDS */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "demangle.h"

int main(int argc, char **argv)
{
    static char line[1 << 16];
    FILE *names = argc == 3 ? fopen(argv[1], "r") : NULL;
    if (!names)
        return 2;
    unsigned long hash = 0;
    for (int round = atoi(argv[2]); round > 0; round--) {
        rewind(names);
        while (fgets(line, sizeof line, names)) {
            line[strcspn(line, "\n")] = '\0';
            char *plain = cplus_demangle(line, DMGL_PARAMS | DMGL_ANSI | DMGL_AUTO);
            hash = hash * 31 + (plain ? strlen(plain) : 0);
            free(plain);
        }
    }
    printf("%lu\n", hash);
    return 0;
}

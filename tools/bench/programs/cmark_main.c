/* Parses one half of a Markdown file and renders it in each format: cmark_main FILE 0|1 ROUNDS */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cmark.h"

static size_t consume(char *rendered)
{
    size_t size = strlen(rendered);
    free(rendered);
    return size;
}

int main(int argc, char **argv)
{
    static char text[1 << 20];
    FILE *file = argc == 4 ? fopen(argv[1], "r") : NULL;
    if (!file)
        return 2;
    size_t size = fread(text, 1, sizeof text - 1, file);
    /* Cut at a heading, since a cut inside a code fence would turn the rest inside out. */
    const char *cut = strstr(text + size / 2, "\n\n## ");
    if (!cut)
        return 2;
    const char *begin = atoi(argv[2]) ? cut : text;
    const char *end = atoi(argv[2]) ? text + size : cut;
    size_t total = 0;
    for (int round = atoi(argv[3]); round > 0; round--) {
        cmark_node *document = cmark_parse_document(begin, (size_t)(end - begin), CMARK_OPT_SMART);
        total += consume(cmark_render_html(document, CMARK_OPT_DEFAULT));
        total += consume(cmark_render_xml(document, CMARK_OPT_DEFAULT));
        if (round % 4 == 0) /* these are much slower, and would drown the parser */
            total += consume(round % 8 ? cmark_render_latex(document, CMARK_OPT_DEFAULT, 80)
                                       : cmark_render_commonmark(document, CMARK_OPT_DEFAULT, 80));
        cmark_node_free(document);
    }
    printf("%zu\n", total);
    return 0;
}

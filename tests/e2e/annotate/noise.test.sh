#!/usr/bin/env bash
# One wrong count does not override the others.
source "$(dirname "$0")/build.sh"

for name in last_zero low_head hoisted; do
    printf 'void %s(int x) {\n c();\n if (x)\n  a();\n else\n  b();\n d();\n}\n' $name
done >main.c
cat >profile <<'END'
last_zero:30000:10000
 1: 10000 c:10000
 2: 10000
 3: 2000 a:2000
 5: 8000 b:8000
 6: 0
low_head:40000:1
 1: 10000
 2: 10000
 3: 100
 5: 9900
 6: 10000
hoisted:1000000:10000
 1: 10000
 2: 10000
 3: 900000
 5: 9000
 6: 10000
END
build_program profile main.c
assert_ir <<'END'
[prelink postlink repair]
last_zero entry: 10000
last_zero runs b: 8000
low_head branch low_head:2: 99%
low_head runs b: >5000
hoisted entry: 10000
hoisted runs b: 9000
END

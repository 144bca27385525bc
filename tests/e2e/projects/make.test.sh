#!/usr/bin/env bash
# The recipes for make, and for an archive that links with any toolchain.
source "$(dirname "$0")/recipe.sh"

cat >Makefile <<'END'
CFLAGS = -O2
app: main.o libvoices.a
	$(CC) $^ -o $@
libvoices.a: limit.o mixer.o waves.o
	$(AR) rcs $@ $^
END
run_recipe make
assert_optimised ./app

rm ./*.[oa] app
run_recipe 'Libraries that others link'
assert_optimised ./app
gcc -O2 main.c libvoices.a -o consumer
assert_optimised ./consumer

#!/usr/bin/env bash
# The recipe for autotools, with a libtool library in its shared and its static form.
source "$(dirname "$0")/recipe.sh"
command -v libtoolize >/dev/null || skip "libtool is not installed"

cat >configure.ac <<'END'
AC_INIT([app], [1])
AM_INIT_AUTOMAKE([foreign])
LT_INIT
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
END
cat >Makefile.am <<'END'
lib_LTLIBRARIES = libvoices.la
libvoices_la_SOURCES = limit.c mixer.c waves.c
libvoices_la_LDFLAGS = -export-symbols-regex .
bin_PROGRAMS = app static_app
app_SOURCES = main.c
app_LDADD = libvoices.la
static_app_SOURCES = main.c
static_app_LDADD = libvoices.la
static_app_LDFLAGS = -static
END
autoreconf --install >"$work/log" 2>&1 || fail "$(<"$work/log")"
run_recipe 'Autotools and libtool'
[[ -e .libs/libvoices.so ]] || fail "libtool built no shared library"
assert_optimised ./app
assert_optimised ./static_app

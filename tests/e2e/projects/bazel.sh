#!/usr/bin/env bash
# The recipe for Bazel. It is run by hand, since it takes a quarter of a minute and Debian's
# bazel-bootstrap, bazel-rules-java and bazel-skylib:
#     THINPROF=$PWD/build/release/bin/thinprof bash tests/e2e/projects/bazel.sh
source "$(dirname "$0")/recipe.sh"
command -v bazel >/dev/null || skip "Bazel is not installed"

touch WORKSPACE
cat >BUILD <<'END'
cc_library(name = "voices", srcs = ["limit.c", "mixer.c", "waves.c"], hdrs = ["synth.h"])
cc_binary(name = "app", srcs = ["main.c"], deps = [":voices"])
END
# Bazel would download rules_cc, and Debian's copy needs a newer Bazel than Debian's. In 4.2 its
# rules only forward to the built-in ones.
mkdir -p "$work/rules_cc/cc" "$work/writable"
touch "$work"/rules_cc/{WORKSPACE,cc/BUILD}
for rule in cc_{binary,library,test,toolchain,toolchain_suite}; do
    printf 'def %s(**arguments):\n    native.%s(**arguments)\n' "$rule" "$rule"
done >"$work/rules_cc/cc/defs.bzl"
THINPROF_DUMP=$work/writable/dump
cat >.bazelrc <<END
startup --batch --output_user_root=$work/bazel
build --override_repository=rules_cc=$work/rules_cc
build --override_repository=rules_java=/usr/share/bazel/rules/java
build --override_repository=bazel_skylib=/usr/share/bazel/tools/skylib
build --action_env=THINPROF_DUMP --sandbox_writable_path=$work/writable
END
on_exit chmod -R u+w "$work"
run_recipe Bazel
assert_optimised bazel-bin/app

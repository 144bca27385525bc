#!/usr/bin/env bash
# Calls that the profiled build merged have their targets at line 0, and not at their own locations.
# Other merged code is counted there too.
source "$(dirname "$0")/build.sh"

cat >main.c <<'END'
NOINLINE void target(void) { a(); }
void (*pointer)(void) = target;
void direct(int x) {
 c();
 if (x)
  a();
 else
  b();
}
void uncounted(void) {
 c();
 pointer();
 d();
}
void counted(void) {
 c();
 pointer();
 d();
}
int *find(int *slot, int *top, int **fallback) {
 if (slot >= top)
  return *fallback;
 return slot;
}
static inline __attribute__((always_inline)) void store(volatile int *p) {
 *p = 1;
}
void partly_merged(int x, volatile int *p, volatile int *q) {
 if (x)
  store(p);
 else
  *q = *q + 2;
}
END
cat >profile <<'END'
direct:30000:10000
 1: 10000 c:10000
 2: 10000
 65533: 10000 a:9000 b:1000
uncounted:30000:10000
 1: 10000 c:10000
 3: 10000 d:10000
 65526: 10000 target:10000
counted:40000:10000
 1: 10000 c:10000
 2: 10000
 3: 10000 d:10000
 65521: 10000 target:10000
find:20000:10000
 1: 10000
 65517: 0
partly_merged:17000:10000
 1: 10000
 4: 4000
 65508: store:3000
  1: 3000
END
build_program profile main.c
assert_ir <<'END'
[prelink postlink]
direct branch direct:2: 90%
find branch find:1: 100%
partly_merged branch partly_merged:1: 60%
[postlink]
uncounted calls target: 1
uncounted runs target: 10000
counted calls target: 1
END

# Merging can remove the inline stack of every instruction of an inlined callee.
cat >main.c <<'END'
NOINLINE void target(void) { a(); }
void (*pointer)(void) = target;
static void release(void) {
 pointer();
}
void named_frame(void) {
 c();
 release();
}
void unnamed_frame(void) {
 d();
 release();
}
int mix(int *p) {
 return p[0] * p[1] + p[2] * p[3] + p[4] * p[5] + p[6] * p[7];
}
int maybe_run(int x, int *p) {
 if (x)
  return mix(p);
 b();
 return 0;
}
int never_run(int x, int *p) {
 if (x)
  return mix(p);
 return *p;
}
END
cat >profile <<'END'
named_frame:30000:10000
 1: 10000 c:10000
 2: release:10000
  1: 10000 target:10000
unnamed_frame:20000:10000
 1: 10000 d:10000
 65530: 10000
maybe_run:30000:10000
 1: 10000
 65520: 7000
never_run:20000:10000
 1: 10000
END
build_program profile main.c
assert_ir <<'END'
[prelink]
maybe_run counts mix: >3000
never_run counts mix: <100
[postlink]
unnamed_frame calls target: 1
END

# A direct call that was removed from the source does not become the target of an indirect call.
cat >main.c <<'END'
NOINLINE void removed(void) { a(); }
void (*pointer)(void) = removed;
void edited(int x) {
 b();

 if (x)
  pointer();
 c();
}
END
cat >profile <<'END'
edited:45000:10000
 1: 10000 b:10000
 2: 10000 removed:10000
 3: 10000
 4: 6000
 5: 10000 c:10000
END
build_program profile main.c
assert_ir <<'END'
[prelink postlink]
edited calls removed: -
edited counts *: 6000
END

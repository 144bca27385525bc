int rare(int x);
int usual(int x);
int first(int x);
int second(int x);
int twice(int x);
int halve(int x);
int order(int x);
int blind(int x);
int odd(int x) __asm__("</script><img/src=x/onerror=document.title=1>");
static inline __attribute__((noinline)) int check(int x)
{
    if (__builtin_expect(x < 0, 1))
        return rare(x);
    return usual(x);
}

#ifdef __cplusplus
extern "C" {
#endif
void a(void), b(void), c(void), d(void);
#ifdef __cplusplus
}
#endif
#define NOINLINE __attribute__((noinline))

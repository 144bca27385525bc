extern "C" int rare(int), usual(int);
namespace geo {
struct Point {
    int x, y;
};
__attribute__((noinline)) bool operator<(const Point &a, const Point &b)
{
    if (a.x == b.x)
        return rare(a.y) < b.y;
    return usual(a.x) < b.x;
}
template <class T> struct Box {
    __attribute__((noinline)) T get(T x) { return usual(x); }
};
} // namespace geo
extern "C" int order(int x)
{
    bool less = geo::Point{x, 1} < geo::Point{7, x};
    return geo::Box<int>().get(less);
}

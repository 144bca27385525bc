// Drops shapes and jointed chains on rough ground, and casts rays: box2d_main SEED SCENES
#include <box2d/box2d.h>

#include <cstdio>
#include <cstdlib>

static unsigned long state;

static float between(float low, float high)
{
    state = state * 48271 % 2147483647;
    return low + (high - low) * float(state % 10000) / 10000;
}

struct CountContacts : b2ContactListener {
    long begun = 0;
    void BeginContact(b2Contact *) override
    {
        begun++;
    }
};

struct NearestHit : b2RayCastCallback {
    float nearest = 1;
    float ReportFixture(b2Fixture *, const b2Vec2 &, const b2Vec2 &, float fraction) override
    {
        return nearest = fraction;
    }
};

static void addGround(b2World &world)
{
    b2Vec2 corners[42]; // clockwise, so that the walls face inward
    for (int i = 0; i < 40; i++)
        corners[i].Set(20 - 40 * float(i) / 39, between(0, 0.6f));
    corners[40].Set(-20, 60);
    corners[41].Set(20, 60);
    b2ChainShape walls;
    walls.CreateLoop(corners, 42);
    b2BodyDef fixed;
    world.CreateBody(&fixed)->CreateFixture(&walls, 0);
}

static b2Body *addBody(b2World &world, b2Vec2 at)
{
    b2BodyDef definition;
    definition.type = b2_dynamicBody;
    definition.position = at;
    b2Body *body = world.CreateBody(&definition);
    b2CircleShape ball;
    ball.m_radius = between(0.3f, 0.7f);
    b2PolygonShape box;
    box.SetAsBox(between(0.3f, 0.7f), between(0.3f, 0.7f));
    body->CreateFixture(between(0, 1) < 0.3f ? static_cast<b2Shape *>(&ball) : &box, 1);
    return body;
}

static void addChain(b2World &world)
{
    b2Vec2 at(between(-18, 8), between(5, 50));
    b2Body *last = addBody(world, at);
    for (int link = 0; link < 6; link++) {
        at.x += 1.5f;
        b2Body *next = addBody(world, at);
        b2RevoluteJointDef hinge;
        hinge.Initialize(last, next, at);
        b2DistanceJointDef rod;
        rod.Initialize(last, next, last->GetPosition(), at);
        world.CreateJoint(between(0, 1) < 0.8f ? static_cast<b2JointDef *>(&hinge) : &rod);
        last = next;
    }
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    state = std::strtoul(argv[1], nullptr, 10);
    CountContacts contacts;
    double depth = 0;
    for (int scene = std::atoi(argv[2]); scene > 0; scene--) {
        b2World world(b2Vec2(0, -10));
        world.SetContactListener(&contacts);
        addGround(world);
        for (int i = 0; i < 100; i++) {
            float x = between(-18, 18);
            addBody(world, b2Vec2(x, between(3, 40)));
        }
        for (int i = 0; i < 10; i++)
            addChain(world);
        for (int step = 0; step < 300; step++) {
            world.Step(1.0f / 60, 6, 2);
            for (int ray = 0; ray < 20; ray++) {
                NearestHit hit;
                world.RayCast(&hit, b2Vec2(0, 55), b2Vec2(between(-20, 20), -1));
                depth += hit.nearest;
            }
        }
    }
    std::printf("%ld %.6f\n", contacts.begun, depth);
}

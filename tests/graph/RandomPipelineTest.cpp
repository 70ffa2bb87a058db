// Random programs give the same arrays when replayed, when called directly, and on plain vectors in plain loops.
#include "Bodies.h"

namespace {

using namespace bodies;
using eagle::in;
using eagle::only;
using eagle::Target;
using std::size_t;
using std::vector;

BACKEND_SUITE(RandomPipeline);

struct FlagAbove {
    int least;
    EAGLE_HD void operator()(auto& flag, const auto& x) const { flag = (x & 15) > least; }
};

constexpr size_t columns = 5;
constexpr size_t names = 3;

/// The columns lie in one block. The last straddles the two before it, so it never meets them in one call.
size_t startOf(size_t column, size_t n) { return column < 4 ? column * n : 2 * n + (n + 1) / 2; }

struct Oracle {
    size_t n;
    size_t size;
    vector<int> block;
    vector<std::uint32_t> active;
    int value = 0;
    std::array<bool, names> off{};

    int& at(size_t column, size_t i) { return block[startOf(column, n) + i]; }

    void each(bool onlyActive, const std::function<void(size_t)>& visit) const {
        for (size_t k = 0; k < (onlyActive ? active.size() : n); ++k) {
            if (const size_t i = onlyActive ? active[k] : k; i < size) visit(i);
        }
    }
};

struct World {
    World(const eagle::Device& device, const Oracle& start)
        : n(start.n), block(device, start.block), flags(device, n), scanner(device, n), value(device) {
        scanner.run(device, flags);
    }

    size_t n;
    Numbers block;
    eagle::Array<std::uint8_t> flags;
    eagle::filtering::Scanner scanner;
    eagle::Scalar<int> value;

    Numbers operator[](size_t column) const {
        return Numbers::borrow(block.device(), block.data() + startOf(column, n), n);
    }

    bool matches(const Oracle& oracle) const {
        return block.download() == oracle.block && scanner.download() == oracle.active &&
               value.download() == oracle.value;
    }
};

enum class Verb : std::uint8_t {
    Add,
    Mix,
    MixValue,
    Mirror,
    Run,
    Fill,
    Copy,
    Compact,
    Largest,
    RunningMax,
    Repeat,
    While,
    If,
    Nested
};

struct Call {
    Verb verb;
    size_t a;
    size_t b;
    int k;
    bool onlyActive;
    size_t name;  // none if it is `names` or more
    std::array<vector<Call>, 2> bodies;
};

using Program = vector<Call>;

Program randomProgram(std::mt19937& random, size_t length, int nesting) {
    Program program(length);
    for (Call& call : program) {
        call.verb = static_cast<Verb>(random() % (nesting > 0 ? 14 : 10));
        do {
            call.a = random() % columns;
            call.b = random() % columns;
        } while (call.a == call.b || call.a + call.b >= 6);
        call.k = static_cast<int>(random() % 16);
        call.onlyActive = random() % 3 == 0;
        call.name = random() % (4 * names);
        if (call.verb < Verb::Repeat) continue;
        for (Program& body : call.bodies) body = randomProgram(random, random() % 4, nesting - 1);
    }
    return program;
}

void interpret(const Program& program, Oracle& o) {
    for (const Call& c : program) {
        if (c.name < names && o.off[c.name]) continue;
        const auto update = [&](bool onlyActive, const std::function<int(int, size_t)>& next) {
            o.each(onlyActive, [&](size_t i) { o.at(c.a, i) = next(o.at(c.a, i), i); });
        };
        int largest = std::numeric_limits<int>::min();
        int passes = 0;
        switch (c.verb) {
            case Verb::Add:
                update(c.onlyActive, [&](int x, size_t) { return x + c.k; });
                break;
            case Verb::Mix:
                update(false, [&](int x, size_t i) { return (3 * x + o.at(c.b, i)) & 0xfff; });
                break;
            case Verb::MixValue:
                update(false, [&](int x, size_t) { return (3 * x + o.value) & 0xfff; });
                break;
            case Verb::Mirror:
                update(false, [&](int x, size_t i) { return (x + o.at(c.b, o.n - 1 - i)) & 0xfff; });
                break;
            case Verb::Run:
                update(c.onlyActive, [](int x, size_t) { return (x / 8 + 1) * 8; });
                break;
            case Verb::Fill:
                update(false, [&](int, size_t) { return c.k; });
                break;
            case Verb::Copy:
                update(false, [&](int, size_t i) { return o.at(c.b, i); });
                break;
            case Verb::RunningMax:
                update(false, [&](int, size_t i) { return largest = std::max(largest, o.at(c.b, i)); });
                break;
            case Verb::Compact:
                o.active.clear();
                o.each(false, [&](size_t i) {
                    if ((o.at(c.a, i) & 15) > c.k) o.active.push_back(i);
                });
                break;
            case Verb::Largest:
                o.each(c.onlyActive, [&](size_t i) { largest = std::max(largest, o.at(c.a, i)); });
                o.value = largest;
                break;
            case Verb::Repeat:
                while (passes++ < c.k % 3) interpret(c.bodies[0], o);
                break;
            case Verb::While:
                do {
                    interpret(c.bodies[0], o);
                } while (!o.active.empty() && ++passes <= c.k % 3);
                break;
            case Verb::If:
                interpret(c.bodies[o.active.empty() ? 1 : 0], o);
                break;
            case Verb::Nested:
                interpret(c.bodies[0], o);
                break;
        }
    }
}

/// With no pipeline, it calls the device.
void issue(const Program& program, const World& w, const std::optional<eagle::GraphPipeline>& pipeline) {
    for (const Call& c : program) {
        const Target t = pipeline ? pipeline->named(c.name < names ? std::to_string(c.name) : "") : w.block.device();
        const auto body = [&](int side) { return [&, side] { issue(c.bodies[side], w, pipeline); }; };
        const Numbers a = w[c.a];
        const Numbers b = w[c.b];
        const auto active = only(w.scanner);
        switch (c.verb) {
            case Verb::Add:
                c.onlyActive ? forEach(t, active, Add{c.k}, a) : forEach(t, Add{c.k}, a);
                break;
            case Verb::Mix:
                forEach(t, Mix{}, a, in(b));
                break;
            case Verb::MixValue:
                forEach(t, Mix{}, a, w.value);
                break;
            case Verb::Mirror:
                forEach(t, Mirror{}, a, eagle::sampleIndex, table(b));
                break;
            case Verb::Run:
                c.onlyActive ? runUntilDone(t, active, RoundUp{}, {}, a) : runUntilDone(t, RoundUp{}, {}, a);
                break;
            case Verb::Fill:
                fill(t, a, c.k);
                break;
            case Verb::Copy:
                copy(t, b, a);
                break;
            case Verb::RunningMax:
                inclusiveScan(t, eagle::Max{}, b, a);
                break;
            case Verb::Compact:
                forEach(t, FlagAbove{c.k}, w.flags, in(a));
                w.scanner.run(t, w.flags);
                break;
            case Verb::Largest:
                copy(t, c.onlyActive ? reduce(t, active, eagle::Max{}, a) : reduce(t, eagle::Max{}, a), w.value);
                break;
            case Verb::Repeat:
                repeat(t, c.k % 3, body(0));
                break;
            case Verb::While:
                doWhile(t, {.maxSteps = c.k % 3 + 1}, [&] {
                    body(0)();
                    return w.scanner.count();
                });
                break;
            case Verb::If:
                ifThen(t, w.scanner.count(), body(0), body(1));
                break;
            case Verb::Nested: {
                const eagle::GraphPipeline inner(t.device());
                issue(c.bodies[0], w, inner);
                inner.launch(t);
            }
        }
    }
}

void checkPrograms(const eagle::Device& device, size_t trials, int nesting) {
    std::mt19937 random(11);
    const vector<size_t> lengths{0, 1, 7, 33, 257, 1000, 5003, 20'011};
    for (size_t trial = 0; trial < trials; ++trial) {
        SCOPED_TRACE(trial);
        const eagle::Device on = device.isCuda() ? device : eagle::Device::cpu(1 + static_cast<int>(trial % 3));
        const size_t n = lengths[trial % (trial < 100 ? lengths.size() : 5)];
        Oracle oracle{.n = n, .size = n, .block = support::uniform<int>(4 * n, 0, 4096, trial), .active = {}};
        const World direct(on, oracle);
        const World replayed(on, oracle);

        Program program = randomProgram(random, 12, nesting);
        for (size_t name = 0; name < names; ++name) program.push_back({Verb::Add, name, 0, 1, false, name, {}});
        const eagle::GraphPipeline pipeline(on);
        issue(program, replayed, pipeline);
        ASSERT_TRUE(replayed.matches(oracle));

        issue(program, direct, std::nullopt);
        for (int replay = 0; replay < 4; ++replay) {
            pipeline.launch();
            interpret(program, oracle);
            ASSERT_TRUE(replayed.matches(oracle)) << "replay " << replay;
            ASSERT_TRUE(replay > 0 || direct.matches(oracle));

            pipeline.setLogicalSize(oracle.size = random() % (n + 1));
            const size_t name = random() % names;
            pipeline.setEnabled(std::to_string(name), !(oracle.off[name] = !oracle.off[name]));
        }
        ASSERT_EQ(builds(pipeline), 1);
    }
}

TEST_P(RandomPipeline, P3P5P6ReplayEqualsTheDirectCallsAndTheOracle) {
    checkPrograms(device, device.isCuda() ? 1000 : 48, 3);
}

// With no loop to act as a barrier, more nodes run side by side. It is also what compute-sanitizer can follow.
TEST_P(RandomPipeline, AReplayWithNoLoopOrBranchDoesToo) { checkPrograms(device, 24, 0); }

}  // namespace

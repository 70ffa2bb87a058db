// Building a plugin: what it replaces, and what it says of a source that is no good.
#include <eagle/plugin/Plugin.h>
#include <eagle/plugin/detail/Build.h>

#include "Fixture.h"

namespace {

namespace fs = std::filesystem;
namespace format = eagle::plugin::detail;
using support::throwsSaying;
using support::write;

class Build : public support::ScratchTest {
protected:
    format::Recipe recipeFor(const std::string& source, const std::string& name = "body.cpp") const {
        write(folder / name, source);
        return {folder / name, folder / "out.eagle", {EAGLE_HEADERS, {EAGLE_CXX}, {}}};
    }
};

TEST_F(Build, ReplacesAPluginAndNothingElse) {
    const format::Recipe recipe = recipeFor("#error unfinished\n");
    const auto build = [&] { format::build(recipe); };
    write(recipe.output, "my notes");
    EXPECT_TRUE(throwsSaying({"out.eagle", "not a plugin"}, build));
    fs::remove(recipe.output);

    fs::copy(plugins::built("fall.eagle"), recipe.output);
    write(recipe.output / "notes.txt", "mine");
    EXPECT_TRUE(throwsSaying({"notes.txt", "would be lost"}, build));
    fs::remove(recipe.output / "notes.txt");

    EXPECT_TRUE(throwsSaying({"body.cpp", "unfinished"}, build));
    EXPECT_EQ(format::readFolder(recipe.output).manifest.description.columns.size(), 4);
    EXPECT_EQ(fileCount(), 2);
}

TEST_F(Build, NamesWhatIsMissing) {
    format::Recipe recipe = recipeFor("int x;\n");
    const auto build = [&] { format::build(recipe); };
    EXPECT_TRUE(throwsSaying({"body.cpp", "EAGLE_PLUGIN"}, build));
    recipe.toolchain.cxx = {folder / "no-compiler"};
    EXPECT_TRUE(throwsSaying({"no-compiler", "cannot be run"}, build));
    recipe.source = folder / "absent.cpp";
    EXPECT_TRUE(throwsSaying({"absent.cpp", "missing"}, build));
    EXPECT_FALSE(fs::exists(recipe.output));
}

#ifdef EAGLE_NVCC
// That nvcc gets as far as the comparison also shows that the user's text did not pass through its shell.
TEST_F(Build, RefusesGpuCodeForOtherColumnsThanTheManifests) {
    fs::create_directory(folder / "$(false)`false` x");
    write(folder / "$(false)`false` x" / "mine.h", R"cpp(
#include <eagle/plugin.h>
#ifdef __CUDACC__
        using Real = std::conditional_t<sizeof(WORDS) == sizeof("$(false) `false`"), float, double>;
#else
        using Real = double;
#endif
        struct Add {
            int amount = 2;
            EAGLE_HD void operator()(Real& x, const int& n) const { x += amount * n; }
        };
        EAGLE_PLUGIN(Add, eagle::plugin::state<Real>("x"), eagle::plugin::parameter<int>("n", 1e6))
    )cpp");
    format::Recipe recipe = recipeFor("#include <mine.h>\n", "-a$(false).cpp");
    recipe.toolchain.nvcc = {EAGLE_NVCC};
    recipe.toolchain.includes = {folder / "$(false)`false` x"};
    recipe.toolchain.definitions = {"WORDS=\"$(false) `false`\""};
    recipe.gpuArchitectures = {90};
    EXPECT_TRUE(
        throwsSaying({"differ between the CPU and the GPU", "1 error detected"}, [&] { format::build(recipe); }));
}
#endif

// EAGLE_OTHER_CXX is clang where this file's compiler is g++, and the other way round.
TEST_F(Build, AnotherCompilersPluginRunsAndItsExceptionsArrive) {
    format::Recipe recipe = recipeFor(R"(
        #include <eagle/plugin.h>
        struct Collatz {
            eagle::Status operator()(long& n) const {
                if (n < 1) throw std::domain_error("not positive");
                n = n % 2 == 0 ? n / 2 : 3 * n + 1;
                return n == 1 ? eagle::userStatus(2) : eagle::Status::Running;
            }
        };
        EAGLE_PLUGIN(Collatz, eagle::plugin::state<long>("n"));
    )");
    recipe.toolchain.cxx = {EAGLE_OTHER_CXX, "-ffast-math"};
    format::compileForCpu(recipe.toolchain, recipe.source, "baseline", folder / "collatz.so");
    const eagle::plugin::Description description{eagle::plugin::Kind::UntilDone, {{"n", {}, eagle::NumberType::Int64}}};
    const auto collatz =
        format::Untyped::load("collatz", description, support::read(folder / "collatz.so"), "baseline", {});

    const volatile double least = std::numeric_limits<double>::min();
    EXPECT_EQ(least / 2 * 2, least) << "loading has switched subnormals off";

    const eagle::Device cpu = eagle::Device::cpu(2);
    const eagle::Outcome outcome = collatz.run(cpu, {{"n", eagle::Array<long>(cpu, {6, 27, 97})}});
    EXPECT_EQ(outcome.steps.download(), (std::vector{8U, 111U, 118U}));
    EXPECT_EQ(outcome.status.download(), std::vector(3, eagle::userStatus(2)));
    EXPECT_TRUE(
        throwsSaying({"collatz: not positive"}, [&] { collatz.run(cpu, {{"n", eagle::Array<long>(cpu, {6, 0})}}); }));
}

}  // namespace

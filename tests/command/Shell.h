// Runs the eagle command as a user does, in a folder that has the test plugins.
#pragma once

#include <eagle/io.h>
#include <support/Scratch.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

namespace support {

/// g++ 12's AddressSanitizer guesses the bounds of a loaded library's thread-local block, and its leak check crashes
/// where the guess is wrong. This turns off the guess, and no check.
inline constexpr const char* sanitizerOptions = "intercept_tls_get_addr=0";

class ShellTest : public ScratchTest {
protected:
    void SetUp() override {
        ScratchTest::SetUp();
        setenv("ASAN_OPTIONS", sanitizerOptions, 0);
        for (const char* plugin : {"fall.eagle", "walk.eagle", "spring.eagle", "stroll.eagle", "count.eagle",
                                   "family.eagle", "dosed.eagle"}) {
            create_symlink(programs().parent_path() / "plugins" / plugin, folder / plugin);
        }
        save("", "out");
        save("", "err");
    }

    static std::filesystem::path programs() { return std::filesystem::read_symlink("/proc/self/exe").parent_path(); }

    /// Starts a shell's line, which writes to the files "out" and "err".
    pid_t start(const std::string& line) const {
        const std::string script =
            "cd \"$1\"; PATH=$2:$PATH; export EAGLE_DEVICE=$3 OMP_WAIT_POLICY=passive; exec >out 2>err; " + line;
        const std::string bin = programs();
        const pid_t child = fork();
        if (child != 0) return child;
        for (const int each : {SIGINT, SIGPIPE}) std::signal(each, SIG_DFL);
        execlp("sh", "sh", "-c", script.c_str(), "sh", folder.c_str(), bin.c_str(), device.c_str(), nullptr);
        _exit(127);
    }

    /// The exit status, as a shell gives it.
    static int await(pid_t child) {
        int status = 0;
        waitpid(child, &status, 0);
        return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    }

    int run(const std::string& line) const { return await(start(line)); }

    /// What a line that must succeed prints.
    std::string printed(const std::string& line) const {
        EXPECT_EQ(run(line), 0) << line << '\n' << load("err");
        return load("out");
    }

    testing::AssertionResult says(std::string_view phrase, std::string_view file = "err") const {
        if (load(file).find(phrase) != std::string::npos) return testing::AssertionSuccess();
        return testing::AssertionFailure() << '"' << load(file) << "\" lacks \"" << phrase << '"';
    }

    std::vector<double> column(const char* heading, const char* file = "out") const {
        std::vector<double> values;
        for (eagle::io::TableReader table(folder / file); table.next();) {
            values.push_back(table.number(table.column(heading)));
        }
        return values;
    }

    std::string device = "cpu";
};

}  // namespace support

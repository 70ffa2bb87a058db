// The limits of containers and batch systems, read from trees of files as Linux lays them out.
#include <eagle/cpu/detail/Threads.h>
#include <support/Scratch.h>

#include <cmath>

namespace {

using eagle::cpu::detail::ControlGroup;
using eagle::cpu::detail::threadsWithin;

struct ControlGroups : support::ScratchTest {
    void put(const std::string& path, std::string_view text) const {
        create_directories((folder / path).parent_path());
        save(text, path);
    }

    ControlGroup own() const { return ControlGroup(folder.c_str()); }
};

TEST_F(ControlGroups, WithoutFilesThereIsNoLimit) {
    EXPECT_TRUE(std::isinf(own().cores().value));
    EXPECT_TRUE(std::isinf(own().bytes().value));
}

TEST_F(ControlGroups, InVersion2TheTightestAncestorCounts) {
    put("proc/self/mountinfo",
        "20 1 8:1 / / rw - ext4 /dev/sda1 rw\n"
        "30 20 0:26 / /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate\n");
    put("proc/self/cgroup", "0::/job:7/step/task\n");
    put("sys/fs/cgroup/job:7/step/task/cpu.max", "max 100000\n");
    put("sys/fs/cgroup/job:7/step/task/memory.max", "max\n");
    put("sys/fs/cgroup/other/cpu.max", "1000 100000\n");
    EXPECT_TRUE(std::isinf(own().cores().value));
    EXPECT_TRUE(std::isinf(own().bytes().value));

    put("sys/fs/cgroup/job:7/step/cpu.max", "400000 100000\n");
    put("sys/fs/cgroup/job:7/step/memory.max", "5000000000\n");
    put("sys/fs/cgroup/job:7/cpu.max", "125000 50000\n");
    put("sys/fs/cgroup/job:7/memory.max", "8000000000\n");
    EXPECT_EQ(own().cores().value, 2.5);
    EXPECT_EQ(own().cores().folder, folder / "sys/fs/cgroup/job:7");
    EXPECT_EQ(own().bytes().value, 5e9);
}

TEST_F(ControlGroups, InVersion1EachControllerHasItsOwnTree) {
    put("proc/self/mountinfo",
        "31 30 0:27 / /cg/cpuset rw - cgroup cgroup rw,cpuset\n"
        "32 30 0:28 /docker/a1 /cg/cpu,cpuacct ro - cgroup cgroup rw,cpu,cpuacct\n"
        "33 30 0:29 / /cg/memory rw - cgroup cgroup rw,memory\n"
        "34 30 0:30 / /cg/unified rw - cgroup2 cgroup2 rw\n");
    put("proc/self/cgroup", "5:cpuset:/elsewhere\n4:memory:/slurm/job\n3:cpu,cpuacct:/docker/a1/inner\n0::/\n");
    put("cg/cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
    put("cg/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
    put("cg/cpu,cpuacct/inner/cpu.cfs_quota_us", "50000\n");
    put("cg/cpu,cpuacct/inner/cpu.cfs_period_us", "100000\n");
    put("cg/memory/slurm/job/memory.limit_in_bytes", "9223372036854771712\n");
    put("cg/memory/slurm/memory.limit_in_bytes", "1000000\n");
    EXPECT_EQ(own().cores().value, 0.5);
    EXPECT_EQ(own().bytes().value, 1e6);
}

TEST(Quota, IsRoundedUpToWholeThreads) {
    EXPECT_EQ(threadsWithin(64, 0.5), 1);
    EXPECT_EQ(threadsWithin(64, 2), 2);
    EXPECT_EQ(threadsWithin(64, 2.5), 3);
    EXPECT_EQ(threadsWithin(2, 2.5), 2);
    EXPECT_EQ(threadsWithin(64, INFINITY), 64);
}

}  // namespace

// Writes the streams of neighbouring samples, interleaved, to standard output without end, for a battery of tests:
//     bench_stream_bits xoshiro 1024 | dieharder -a -g 200
#include <eagle/eagle.h>

#include <cstdio>

namespace {

struct Bits {
    EAGLE_HD void operator()(auto& out, auto& random) const { out = random.bits(); }
};

void pour(const auto& random) {
    const eagle::Array<std::uint64_t> out(random.device(), random.size());
    do {
        eagle::forEach(random.device(), Bits{}, out, random);
    } while (std::fwrite(out.data(), sizeof(std::uint64_t), out.size(), stdout) == out.size());
}

}  // namespace

int main(int argc, char** argv) try {
    const std::vector<std::string> words(argv + 1, argv + argc);
    if (words.size() != 2 || (words[0] != "xoshiro" && words[0] != "philox"))
        throw std::runtime_error("give xoshiro or philox, and a number of samples");
    const eagle::Device device = eagle::Device::cpu(1);
    const std::size_t samples = std::stoull(words[1]);
    words[0] == "xoshiro" ? pour(eagle::XoshiroRandom(device, samples, 0)) : pour(eagle::Random(device, samples, 0));
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s: %s\n", argv[0], error.what());
    return 1;
}

#include "Code.h"

#include "Abi1.h"

namespace eagle::plugin::detail {

eagle::detail::KernelHandle orderKernelOf(const Code& code, const Device& device) {
    const Description& description = code.description;
    const bool orders =
        description.logs > 0 || std::ranges::count(description.columns, Role::Records, &Column::role) > 0;
    if (!orders || !device.isCuda() || code.gpu.empty()) return {};
    return code.gpu.kernel(code.name.c_str(), device, "eagle_order");
}

Program programOf(const std::shared_ptr<const Code>& code, Binder& binder, std::vector<std::uint64_t> slots,
                  bool starts) {
    const auto& [name, description, labels, variant, cpu, gpu, costs, logRows] = *code;
    binder.operation.sharedWithHost.push_back(code);
    const auto words = std::make_shared<const std::vector<std::uint64_t>>(std::move(slots));
    Program program{{words, words->data()}, words->size() * sizeof(std::uint64_t)};
    const Device& device = binder.device();
    if (!device.isCuda()) {
        if (!cpu) fail(name, "it has no code for the CPU");
        program.entry = starts ? *cpu->entry().start : *cpu->entry().body;
        program.cost = &code->costs[starts ? 1 : 0];
        return program;
    }

    if (gpu.empty()) {
        fail(name, "it has no GPU code, so it cannot run on ", device.description(),
             ". Build it again where nvcc is installed, or use the CPU");
    }
    const bool once = starts || description.kind == Kind::Once;
    if (code->abi() == 1) abi1::adapt(program, device, once);
    if (constexpr std::size_t most = eagle::detail::PackedArguments::most;
        program.headBytes + program.argumentBytes > most) {
        fail(name, "its columns need more than the ", most, " bytes that a GPU kernel takes");
    }
    const char* const body = once ? "eagle_once" : "eagle_until_done";
    program.kernel = gpu.kernel(name.c_str(), device, starts ? "eagle_start" : body);
    program.orderKernel = orderKernelOf(*code, device);
    return program;
}

}  // namespace eagle::plugin::detail

// What the Python extension, which nvcc does not compile, needs of a Scanner.
#pragma once

#include <eagle/filtering/Scanner.h>

namespace eagle::detail {

struct ScannerAccess {
    /// As Scanner::run, with the handle of a compactKernel that was compiled elsewhere.
    template <class Flag>
    static void run(const filtering::Scanner& scanner, const Target& target, const Array<Flag>& flags,
                    KernelHandle kernel) {
        scanner.submit<void>(target, flags, kernel);
    }
};

}  // namespace eagle::detail

/* The boundary's header is plain C. */
#include <eagle/plugin/detail/Abi.h>

// The mbarrier objects in shared memory, for the instructions that signal them.
#pragma once

#include "simulate/lower/emitter.h"
#include "simulate/machine/extent.h"

namespace coalcheck::simulate {

inline constexpr std::string_view kCompletesBytes = "mbarrier::complete_tx::bytes";

void emit_arrival(Emitter& e, const Address& barrier);
// If the current st or red is .async and names an mbarrier, signals that `size_bytes` have arrived.
void emit_completion(Emitter& e, ptx::StateSpace space, uint32_t size_bytes);

void complete_bytes(const Requester& by, uint64_t barrier_address, uint32_t size_bytes);

}  // namespace coalcheck::simulate

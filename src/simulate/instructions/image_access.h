// What the instructions for textures and surfaces have in common. No coalescing rule covers them.
#pragma once

#include "simulate/instructions/sampler.h"
#include "simulate/lower/emitter.h"

namespace coalcheck::simulate {

// The first inputs of their ops. Those that a geometry lacks are zero.
enum ImageInput : size_t { kObject, kLayer, kFirstCoordinate, kFirstStored = kFirstCoordinate + 3 };

// Takes the modifier that names the geometry, and reads the operand [object, {coordinates}] into `ins`.
Geometry read_image_operand(Emitter& e, const ptx::Operand& operand, ptx::Type coordinate,
                            std::vector<Value>& ins);

// A launch line has no host code to set a texture's shape and filtering, so its texture objects are plain
// buffers. In such a launch, this executes the op and returns true. Only an op that `fetches_by_index` reads
// real values. Any other reads zeros, which count as missing data.
bool run_on_buffers(Warp& warp, const MicroOp& op, LaneMask active, bool fetches_by_index);

// Faults if the lane's object doesn't exist.
const Texture& object_of(const Requester& by);

// Gives the op's outputs the taint of its inputs, and `more`.
void taint_results(Warp& warp, const MicroOp& op, LaneMask active, Taint more = {});

void lower_surface(Emitter& e);

}  // namespace coalcheck::simulate

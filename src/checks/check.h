// The forward declarations that the header of a cause needs. checks/all.h lists the causes.
#pragma once

#include <cstdint>

namespace coalcheck::checks {

struct Diagnosis;
struct Group;
struct Judged;
class Launch;
class Stretches;

}  // namespace coalcheck::checks

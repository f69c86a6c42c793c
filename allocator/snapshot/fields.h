// The field numbers of schema/snapshot.proto.
#ifndef HELDMEM_ALLOCATOR_SNAPSHOT_FIELDS_H_
#define HELDMEM_ALLOCATOR_SNAPSHOT_FIELDS_H_

namespace heldmem::field {

struct Profile {
  enum {
    kSampleType = 1,
    kSample = 2,
    kMapping = 3,
    kLocation = 4,
    kFunction = 5,
    kString = 6,
    kTimeNanos = 9,
    kDurationNanos = 10,
    kPeriodType = 11,
    kPeriod = 12,
    kDefaultSampleType = 14,
    kFormatVersion = 7000,
    kProcess = 7001,
    kAllocator = 7002,
    kSampling = 7003,
    kLedger = 7004,
    kCgroup = 7005,
    kComplete = 7999
  };
};

struct ValueType {
  enum { kType = 1, kUnit = 2 };
};

struct Sample {
  enum {
    kLocationId = 1,
    kValue = 2,
    kInuseVariance = 7000,
    kInuseObserved = 7001,
    kAllocVariance = 7002,
    kAllocObserved = 7003,
    kCohortAgeMillis = 7004,
    kCohortBytes = 7005,
    kCohortSamples = 7006,
    kGrowthVariance = 7007,
    kPinnedVariance = 7008,
    kMappedSize = 7009,
    kMappedCount = 7010,
    kReservedResident = 7011,
    kPeakVariance = 7012,
    kPeakObserved = 7013,
    kPeakObjects = 7014,
    kCoarsestInterval = 7015,
    kFreedByteMillis = 7016
  };
};

struct Mapping {
  enum {
    kId = 1,
    kMemoryStart = 2,
    kMemoryLimit = 3,
    kFileOffset = 4,
    kFilename = 5,
    kBuildId = 6,
    kHasFunctions = 7,
    kLoadBias = 7000
  };
};

enum class FrameKind {
  kNative = 0,
  kStripped = 1,
  kGenerated = 2,
  kMarker = 3,
  kJava = 4,
  kThread = 5
};

struct Location {
  enum { kId = 1, kMappingId = 2, kAddress = 3, kLine = 4, kKind = 7000 };
};

struct Line {
  enum { kFunctionId = 1, kLine = 2 };
};

struct Function {
  enum { kId = 1, kName = 2, kSystemName = 3, kFilename = 4 };
};

struct Process {
  enum {
    kProgram = 1,
    kPid = 2,
    kStartMillis = 3,
    kSequence = 4,
    kReason = 5,
    kGlibcVersion = 6,
    kHeldmemVersion = 7,
    kResidentBytes = 8,
    kJvm = 9,
    kPeakAgeMillis = 10,
    kLimitBytes = 11
  };
};

struct Allocator {
  enum {
    kName = 1,
    kVersion = 2,
    kSettings = 3,
    kShadowedBy = 4,
    kArenas = 5,
    kInForce = 6,
    kStallNanos = 7,
    kDirectBytes = 8
  };
};

struct Arena {
  enum {
    kId = 1,
    kInUse = 2,
    kFree = 3,
    kResident = 4,
    kFreeResident = 5,
    kThreads = 6,
    kFreeBySize = 7
  };
};

struct Ledger {
  enum {
    kTotal = 1,
    kMallocInUse = 2,
    kMallocFree = 3,
    kMappings = 4,
    kStacks = 5,
    kFiles = 6,
    kProfiler = 7,
    kUnexplained = 8,
    kMallocSplitIsEstimate = 9,
    kReclaimable = 10,
    kMappingsWithoutStack = 11,
    kStackCount = 12,
    kHugePages = 13,
    kHugePageMode = 14,
    kSwapped = 15,
    kResidencyIsEstimate = 16
  };
};

struct Cgroup {
  enum {
    kVersion = 1,
    kLimit = 2,
    kUsage = 3,
    kAnonymous = 4,
    kPageCache = 5,
    kTmpfs = 6,
    kKernel = 7
  };
};

struct Sampling {
  enum {
    kInterval = 1,
    kLostSamples = 2,
    kLostBytes = 3,
    kLostFrees = 4,
    kTableBytes = 5,
    kFoldedStacks = 6,
    kLostMappingCalls = 7,
    kThinnedSamples = 8
  };
};

}  // namespace heldmem::field

#endif  // HELDMEM_ALLOCATOR_SNAPSHOT_FIELDS_H_

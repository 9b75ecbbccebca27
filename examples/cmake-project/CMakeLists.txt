# cmake -S . -B build -DCMAKE_CXX_COMPILER=clang++-19 -DCMAKE_PREFIX_PATH=<where Warpfold is installed>
# cmake --build build && ctest --test-dir build
# On a machine with no GPU, add -DWARPFOLD_EMULATOR=ON to the first command.
cmake_minimum_required(VERSION 3.20)
project(tally CXX)

find_package(Warpfold REQUIRED COMPONENTS openmp)

add_executable(tally tally.cpp)
target_compile_features(tally PRIVATE cxx_std_17)
# A project that already has its own offload flags needs only Warpfold::plugin.
target_link_libraries(tally PRIVATE Warpfold::plugin Warpfold::openmp)

enable_testing()
if(WARPFOLD_EMULATOR)
  add_test(NAME tally COMMAND Warpfold::check exec -- $<TARGET_FILE:tally>)
else()
  add_test(NAME tally COMMAND tally)
  # Without this, a program that finds no GPU passes on the host.
  set_tests_properties(tally PROPERTIES ENVIRONMENT OMP_TARGET_OFFLOAD=mandatory)
endif()

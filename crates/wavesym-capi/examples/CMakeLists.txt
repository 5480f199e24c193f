cmake_minimum_required(VERSION 3.16)
project(wavesym_example CXX)

find_package(Threads REQUIRED)
find_package(wavesym 0.1 REQUIRED)

foreach(library wavesym static)
  add_executable(profiler_${library} profiler.cpp)
  target_compile_features(profiler_${library} PRIVATE cxx_std_17)
  target_link_libraries(profiler_${library} PRIVATE wavesym::${library} Threads::Threads)
endforeach()

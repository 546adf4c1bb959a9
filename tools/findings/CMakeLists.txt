add_library(cliffless_findings STATIC
  finding.cpp
  multiprocessor.cpp
  occupancy.cpp
  static_rules.cpp)
target_link_libraries(cliffless_findings PUBLIC cliffless_binary)

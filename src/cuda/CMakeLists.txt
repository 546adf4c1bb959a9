target_sources(cliffless_objects PRIVATE absent.cpp)

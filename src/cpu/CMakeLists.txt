target_sources(cliffless_objects PRIVATE backend.cpp)

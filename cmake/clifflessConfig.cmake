include("${CMAKE_CURRENT_LIST_DIR}/clifflessTargets.cmake")

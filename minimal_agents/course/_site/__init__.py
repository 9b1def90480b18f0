"""The course as a static website: which pages it has, how each is rendered, and the build."""

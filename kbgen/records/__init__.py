"""Records and `kbgen.yml`: their models, how they are read, and the links that they hold."""

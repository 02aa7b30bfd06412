"""Reading, editing and generating moses.ini. `import ldpt` runs this file, so it stays empty."""

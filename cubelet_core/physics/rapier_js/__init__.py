"""The engine interface on Rapier's build for JavaScript, whose side is in browser/page/physics*.js."""

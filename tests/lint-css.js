// Checks style sheets for syntax errors, and for properties and values that CSS does not have.
'use strict';

const css = require('css-tree');
const fs = require('fs');

for (const file of process.argv.slice(2)) {
  const complain = (line, message) => {
    console.error(`${file}:${line}: ${message}`);
    process.exitCode = 1;
  };
  const sheet = css.parse(fs.readFileSync(file, 'utf8'),
    {positions: true, onParseError: error => complain(error.line, error.message)});
  css.walk(sheet, {visit: 'Declaration', enter(declaration) {
    // What a variable holds is known only in the browser.
    const varies = declaration.property.startsWith('--') ||
      css.generate(declaration.value).includes('var(');
    const {error} = css.lexer.matchDeclaration(declaration);
    if (error && (!varies || error.name === 'SyntaxReferenceError'))
      complain(declaration.loc.start.line, error.message);
  }});
}

//! A formula engine, as in a spreadsheet: it parses generated formulas, and evaluates each one
//! both as a tree of trait objects and as bytecode. The two results must be equal.
//!
//! usage: formulas SEED FORMULA_COUNT
use std::iter::Peekable;
use std::str::Bytes;

const COLUMN_COUNT: usize = 8;
const ROW_COUNT: usize = 64;
const MAX_DEPTH: u32 = 4;

type Row = [i64; COLUMN_COUNT];

struct Random(u64);

impl Random {
    fn next_below(&mut self, limit: u64) -> u64 {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) % limit
    }
}

fn generate_formula(random: &mut Random, depth: u32, text: &mut String) {
    for index in 0..2 + random.next_below(3) {
        if index > 0 {
            text.push(b"++++++--***/<"[random.next_below(13) as usize] as char);
        }
        match random.next_below(10) {
            0..3 if depth < MAX_DEPTH => {
                text.push('(');
                generate_formula(random, depth + 1, text);
                text.push(')');
            }
            3 => text.push_str(&random.next_below(1000).to_string()),
            _ => text.push((b'a' + random.next_below(COLUMN_COUNT as u64) as u8) as char),
        }
    }
}

#[derive(Clone, Copy)]
enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Less,
}

impl Operator {
    /// The operator and its precedence.
    fn from_byte(byte: u8) -> Option<(Self, u8)> {
        match byte {
            b'<' => Some((Self::Less, 1)),
            b'+' => Some((Self::Add, 2)),
            b'-' => Some((Self::Subtract, 2)),
            b'*' => Some((Self::Multiply, 3)),
            b'/' => Some((Self::Divide, 3)),
            _ => None,
        }
    }

    fn apply(self, left: i64, right: i64) -> i64 {
        match self {
            Self::Add => left.wrapping_add(right),
            Self::Subtract => left.wrapping_sub(right),
            Self::Multiply => left.wrapping_mul(right),
            Self::Divide => left.checked_div(right).unwrap_or(0),
            Self::Less => i64::from(left < right),
        }
    }
}

enum Instruction {
    Push(i64),
    Load(usize),
    Apply(Operator),
}

trait Expression {
    fn evaluate(&self, row: &Row) -> i64;
    fn compile(&self, code: &mut Vec<Instruction>);
}

struct Constant(i64);
struct Column(usize);
struct Binary(Operator, Box<dyn Expression>, Box<dyn Expression>);

impl Expression for Constant {
    fn evaluate(&self, _: &Row) -> i64 {
        self.0
    }
    fn compile(&self, code: &mut Vec<Instruction>) {
        code.push(Instruction::Push(self.0));
    }
}

impl Expression for Column {
    fn evaluate(&self, row: &Row) -> i64 {
        row[self.0]
    }
    fn compile(&self, code: &mut Vec<Instruction>) {
        code.push(Instruction::Load(self.0));
    }
}

impl Expression for Binary {
    fn evaluate(&self, row: &Row) -> i64 {
        let left = self.1.evaluate(row);
        let right = self.2.evaluate(row);
        self.0.apply(left, right)
    }
    fn compile(&self, code: &mut Vec<Instruction>) {
        self.1.compile(code);
        self.2.compile(code);
        code.push(Instruction::Apply(self.0));
    }
}

fn parse_operand(input: &mut Peekable<Bytes>) -> Box<dyn Expression> {
    match input.next() {
        Some(b'(') => {
            let inner = parse_expression(input, 0);
            assert_eq!(input.next(), Some(b')'));
            inner
        }
        Some(letter @ b'a'..=b'z') => Box::new(Column(usize::from(letter - b'a'))),
        Some(first_digit @ b'0'..=b'9') => {
            let mut value = i64::from(first_digit - b'0');
            while let Some(digit) = input.next_if(u8::is_ascii_digit) {
                value = value * 10 + i64::from(digit - b'0');
            }
            Box::new(Constant(value))
        }
        other => panic!("expected an operand, found {other:?}"),
    }
}

fn parse_expression(input: &mut Peekable<Bytes>, min_precedence: u8) -> Box<dyn Expression> {
    let mut left = parse_operand(input);
    while let Some((operator, precedence)) = input.peek().copied().and_then(Operator::from_byte)
        && precedence > min_precedence
    {
        input.next();
        left = Box::new(Binary(operator, left, parse_expression(input, precedence)));
    }
    left
}

fn run_bytecode(code: &[Instruction], row: &Row, stack: &mut Vec<i64>) -> Option<i64> {
    for instruction in code {
        let value = match *instruction {
            Instruction::Push(constant) => constant,
            Instruction::Load(column) => row[column],
            Instruction::Apply(operator) => {
                let right = stack.pop()?;
                operator.apply(stack.pop()?, right)
            }
        };
        stack.push(value);
    }
    stack.pop()
}

/// The sum of the formula's values over `rows`.
fn evaluate_formula(text: &str, rows: &[Row]) -> i64 {
    let tree = parse_expression(&mut text.bytes().peekable(), 0);
    let (mut code, mut stack) = (Vec::new(), Vec::new());
    tree.compile(&mut code);
    rows.iter().fold(0, |sum, row| {
        let value = tree.evaluate(row);
        assert_eq!(run_bytecode(&code, row, &mut stack), Some(value), "{text}");
        sum.wrapping_add(value)
    })
}

fn main() {
    let arguments: Result<Vec<u64>, _> = std::env::args().skip(1).map(|text| text.parse()).collect();
    let Ok(&[seed, formula_count]) = arguments.as_deref() else {
        eprintln!("usage: formulas SEED FORMULA_COUNT");
        std::process::exit(2);
    };
    let mut random = Random(seed);
    let rows: [Row; ROW_COUNT] =
        std::array::from_fn(|_| std::array::from_fn(|_| random.next_below(100) as i64));
    let mut checksum = 0i64;
    for _ in 0..formula_count {
        let mut text = String::new();
        generate_formula(&mut random, 0, &mut text);
        checksum = checksum.wrapping_add(evaluate_formula(&text, &rows));
    }
    println!("{checksum}");
}

// Rust's containers, each with an element type of its own.
#![allow(dead_code)]
use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

struct InVec { level: i64, noise: u64 }
struct Boxed(u64, u64, u64);
struct InSlice(u64);
struct InHashMap(Vec<u16>);
struct InTree(Box<[f32]>);
struct Counted(u64, u64);
struct InVariant(u64);
struct BoxedSquare(u64, u64);
struct CountedCircle(u64, u32);
trait Shape { fn area(&self) -> u64; }
impl Shape for BoxedSquare { fn area(&self) -> u64 { self.0 * self.1 } }
impl Shape for CountedCircle { fn area(&self) -> u64 { 3 * self.0 * self.0 } }
enum Choice { Nothing, Number(u64), Many(Vec<InVariant>) }

struct Everything {
    vec: Vec<InVec>,
    boxes: Vec<Option<Box<Boxed>>>,
    slice: Box<[InSlice]>,
    names: Vec<String>,
    table: HashMap<u32, InHashMap>,
    tree: BTreeMap<u32, InTree>,
    counted: Vec<Rc<Counted>>,
    choices: Vec<Choice>,
    shapes: Vec<Box<dyn Shape>>,
    shared_shapes: Vec<Rc<dyn Shape>>,
}

fn mix(i: u64) -> u64 {
    (i + 1).wrapping_mul(0x9e3779b97f4a7c15).rotate_left(29).wrapping_mul(0xbf58476d1ce4e5b9)
}

#[inline(never)]
fn finish(all: &Everything) {
    if std::hint::black_box(all).vec.len() > 0 {
        std::process::exit(0);
    }
}

fn main() {
    let all = Everything {
        vec: (0..1_000_000).map(|i| InVec { level: (mix(i) % 9) as i64, noise: mix(i) }).collect(),
        boxes: (0..4000).map(|i| if i % 2 == 0 { Some(Box::new(Boxed(i, i, i))) } else { None }).collect(),
        slice: (0..2000).map(InSlice).collect(),
        names: (0..20000).map(|i| format!("{:>100}", i % 10)).collect(),
        table: (0..2000).map(|i| (i, InHashMap(vec![1; 3]))).collect(),
        tree: (0..2000).map(|i| (i, InTree(vec![1.0; 5].into()))).collect(),
        counted: (0..2000).map(|i| Rc::new(Counted(i, i))).collect(),
        choices: (0..6000).map(|i| match i % 3 {
            0 => Choice::Nothing,
            1 => Choice::Number(mix(i)),
            _ => Choice::Many(vec![InVariant(i)]),
        }).collect(),
        shapes: (0..2000).map(|i| Box::new(BoxedSquare(i, i)) as Box<dyn Shape>).collect(),
        shared_shapes: (0..2000).map(|i| Rc::new(CountedCircle(i, 1)) as Rc<dyn Shape>).collect(),
    };
    finish(&all);
    std::hint::black_box(&all);
}

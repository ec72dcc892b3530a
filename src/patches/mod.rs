//! One model cut into containers, over ranks.
